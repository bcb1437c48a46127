"""TPC-H and ClickBench, each as tables and as questions that every host can be asked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import tpch

from ..dashboard import clickbench
from ..dashboard.answers import Answer
from ..dashboard.query import Query
from ..dashboard.sql import Dialect, with_places
from ..tables import Table

if TYPE_CHECKING:
    import polars as pl


class Question(ABC):
    """Polars is imported only by `frame`, when its number of threads has been set."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def sql(self, templates: Mapping[str, str]) -> str: ...

    @abstractmethod
    def frame(self, tables: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame: ...

    @abstractmethod
    def unordered(self) -> Question:
        """For all the rows that this one chooses from, with the values that it orders them by."""

    @abstractmethod
    def answer(self, unordered: pa.Table) -> Answer:
        """What this one allows, given the result of that one."""


@dataclass(frozen=True)
class Suite:
    name: str
    tables: Mapping[str, Callable[[], pa.Table]]
    questions: list[Question]


def tpc_h(folder: Path, scale: float) -> Suite:
    """The tables are generated in the folder, on first use."""
    return Suite(
        f"TPC-H at scale {scale:g}",
        {name: Table(name, path).read for name, path in tpch.generate(folder, scale).items()},
        [_TpcH(each, scale) for each in tpch.queries(scale)],
    )


def click_bench(hits: Table, rows: int | None = None) -> Suite:
    rows = min(rows or hits.rows, hits.rows)
    return Suite(
        f"ClickBench on {rows:,} rows",
        {"hits": hits.read if rows == hits.rows else partial(hits.head, rows)},
        [_ClickBench(each) for each in clickbench.queries(hits.columns)],
    )


@dataclass(frozen=True)
class _TpcH(Question):
    query: tpch.Query
    scale: float

    @property
    def name(self) -> str:
        return self.query.name

    def sql(self, templates: Mapping[str, str]) -> str:
        return self.query.sql

    def frame(self, tables: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
        from tpch import frames

        return frames.frame(self.query, tables, self.scale)

    def unordered(self) -> Question:
        return replace(self, query=replace(self.query, order="", limit=None))

    def answer(self, unordered: pa.Table) -> Answer:
        order, limit = self.query.order, self.query.limit
        return Answer(unordered, with_places("*", "t", order, limit, 0), limit)


@dataclass(frozen=True)
class _ClickBench(Question):
    query: Query

    @property
    def name(self) -> str:
        return self.query.name

    def sql(self, templates: Mapping[str, str]) -> str:
        return Dialect(templates, "hits").statement(self.query)

    def frame(self, tables: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
        from ..dashboard import frames

        return frames.frame(self.query, tables["hits"])

    def unordered(self) -> _ClickBench:
        query = self.query
        unseen = tuple(each.by for each in query.order if each.by not in query.outputs)
        return _ClickBench(
            replace(query, select=query.select + unseen, order=(), limit=None, offset=0)
        )

    def answer(self, unordered: pa.Table) -> Answer:
        query, name_of = self.query, self.unordered().query.name_of
        outputs = ", ".join(map(name_of, query.outputs))
        order = ", ".join(f"{name_of(each.by)}{' DESC' * each.descending}" for each in query.order)
        statement = with_places(outputs, "t", order, query.limit, query.offset)
        return Answer(unordered, statement, query.limit)
