"""Polars, on each of its two engines."""

from __future__ import annotations

from functools import partial
from typing import Literal

import polars as pl
import pyarrow as pa

import sluice
from sluice.polars import scan

from ...engines.base import Run
from ..suites import Question
from . import Session, Targets

_VIEWS = pl.CompatLevel.newest()


class Polars(Session):
    name = "Polars"
    targets = Targets(mean=1, least=0.5, memory=1 / 4)

    def __init__(self, threads: int) -> None:
        if pl.thread_pool_size() != threads:
            raise RuntimeError("Polars was imported before its threads could be set")
        self._tables: dict[str, pl.LazyFrame] = {}
        self._bytes = 0

    def load(self, name: str, table: pa.Table) -> None:
        frame = pl.DataFrame(table).rechunk()
        self._tables[name] = frame.lazy()
        # Polars' own estimate leaves out the views of strings.
        self._bytes += frame.to_arrow(compat_level=_VIEWS).get_total_buffer_size()

    def register(self, name: str, dataset: sluice.Dataset) -> None:
        self._tables[name] = scan(dataset)

    def table_bytes(self) -> int:
        return self._bytes

    def plans(self, question: Question) -> dict[str, Run]:
        return {
            "streaming": partial(self._collect, question, "streaming"),
            "in-memory": partial(self._collect, question, "in-memory"),
        }

    def _collect(self, question: Question, engine: Literal["in-memory", "streaming"]) -> pa.Table:
        return question.frame(self._tables).collect(engine=engine).to_arrow(compat_level=_VIEWS)


SESSION = Polars
