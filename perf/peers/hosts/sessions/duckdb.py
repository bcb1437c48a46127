"""DuckDB, whose own tables are uncompressed, as they are by default in memory."""

from __future__ import annotations

import pyarrow as pa

import sluice
import sluice_duckdb

from ...dashboard.sql import DUCKDB
from ...engines.base import Run
from ...engines.duckdb import table_bytes
from ..suites import Question
from . import Session, Targets


class DuckDB(Session):
    name = "DuckDB"
    targets = Targets(mean=1.5, least=0.8, memory=1 / 3)

    def __init__(self, threads: int) -> None:
        self._database = sluice_duckdb.connect()
        self._database.execute(f"SET threads = {threads}; SET enable_progress_bar = false")

    def load(self, name: str, table: pa.Table) -> None:
        self._database.register("source", table)
        self._database.execute(f"CREATE TABLE {name} AS FROM source")
        self._database.unregister("source")

    def register(self, name: str, dataset: sluice.Dataset) -> None:
        sluice_duckdb.register(self._database, name, dataset)

    def table_bytes(self) -> int:
        return table_bytes(self._database)

    def plans(self, question: Question) -> dict[str, Run]:
        statement = question.sql(DUCKDB)
        return {"": lambda: self._database.sql(statement).to_arrow_table()}


SESSION = DuckDB
