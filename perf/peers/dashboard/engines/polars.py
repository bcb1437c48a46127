"""Polars, with strings or enums, on each of its two engines."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from ... import query as plain
from ...engines import polars
from ...engines.base import Form, Run, Source
from .. import frames
from ..query import Query
from . import Copy

if TYPE_CHECKING:
    import polars as pl
else:
    pl = polars.pl  # which is imported there, once it is held to one thread


_ON_ENUMS = {"bytes": lambda text: text.cat.len_bytes()}
_WITH_NULLS = {"distinct": lambda value: value.drop_nulls().n_unique()}


class Polars(Copy):
    def __init__(self, source: Source, sorted_on: tuple[str, ...], form: Form) -> None:
        order = plain.Query("any", sorted_on=sorted_on[0] if sorted_on else None)
        self._frame = polars.Polars(source, order, form).frame

    @staticmethod
    def forms(source: Source, sorted_on: tuple[str, ...]) -> list[Form]:
        return polars.Polars.forms(source, plain.Query("any"))

    def plans(self, query: Query) -> dict[str, Run]:
        operations = dict(frames.OPERATIONS)
        columns = [self._frame[name] for name in query.columns]
        if any(each.null_count() for each in columns):
            operations |= _WITH_NULLS
        if not any(each.dtype == pl.String for each in columns):
            operations |= _ON_ENUMS
        return {
            "in-memory": partial(self._collect, query, operations, "in-memory"),
            "streaming": partial(self._collect, query, operations, "streaming"),
        }

    def _collect(
        self,
        query: Query,
        operations: dict[str, Callable[..., Any]],
        engine: Literal["in-memory", "streaming"],
    ) -> pa.Table:
        result = frames.frame(query, self._frame.lazy(), operations).collect(engine=engine)
        # An enum would bring all its entries along.
        return result.cast({pl.Enum: pl.String}).to_arrow(compat_level=pl.CompatLevel.newest())


COPY = Polars
