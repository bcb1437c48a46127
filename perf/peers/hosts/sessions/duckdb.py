"""DuckDB, whose own tables are uncompressed, as they are by default in memory."""

from __future__ import annotations

from importlib import import_module

import duckdb
import pyarrow as pa

import sluice

from ...dashboard.sql import DUCKDB
from ...engines.base import Run
from ...engines.duckdb import table_bytes
from ..suites import Question
from . import Session, Targets

_extension = import_module("sluice_duckdb")  # built apart, from bindings/duckdb


class DuckDB(Session):
    name = "DuckDB"
    targets = Targets(mean=1.5, least=0.8, memory=1 / 3)

    def __init__(self, threads: int) -> None:
        self._database: duckdb.DuckDBPyConnection = _extension.connect()
        self._database.execute(f"SET threads = {threads}; SET enable_progress_bar = false")

    def load(self, name: str, table: pa.Table) -> None:
        self._database.register("source", table)
        self._database.execute(f"CREATE TABLE {name} AS FROM source")
        self._database.unregister("source")

    def register(self, name: str, dataset: sluice.Dataset) -> None:
        _extension.register(self._database, name, dataset)

    def table_bytes(self) -> int:
        return table_bytes(self._database)

    def plans(self, question: Question) -> dict[str, Run]:
        statement = question.sql(DUCKDB)
        return {"": lambda: self._database.sql(statement).to_arrow_table()}


SESSION = DuckDB
