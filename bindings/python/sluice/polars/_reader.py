"""A result as a file that Polars reads, a frame at a time."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import polars as pl
from polars._plr import _allocator
from polars.io.external_reader import FileReader, FileReaderBuilder, FilterExpr, ReaderCapabilities

from .. import _arrow, _core
from .._expr import Expr, _call, col, lit
from .._query import Query, Result
from ..errors import UnsupportedError
from ._filters import Columns, is_made_at_run_time, push

_FRAME_ROWS = 100_000  # what Polars aims for
_MOST_ARRAYS = 16
_VIEWS = {pl.String: "vu", pl.Binary: "vz"}  # as Arrow's formats
_NO_COLUMN = {"row": lit(True)}  # which still carries the number of rows


class Reader(FileReader, FileReaderBuilder):
    """Each plan has a copy, with its snapshot, and each scan a copy of that, with its visit."""

    def __init__(self, result: Result) -> None:
        self._result = _in_polars_memory(result) if isinstance(result, Query) else result
        schema = pl.Schema(result)
        ordered = compress(schema, _core.ordered_columns(result.__arrow_c_schema__()))
        self._columns = Columns(schema, frozenset(ordered))
        self._snapshot: _core.Snapshot | None = None
        self._visit: object = None

    def as_of_now(self) -> Reader:
        """Polars may count the rows and then ask for a slice, so they must not change between."""
        query, reader = self._result, copy(self)
        if isinstance(query, Query) and query._table.dataset is not None:
            reader._snapshot = _core.create_snapshot(query._table.dataset)
            reader._result = held = query._copy()
            held._options = (*query._options[:-1], reader._snapshot)
        return reader

    def reader_capabilities(self) -> ReaderCapabilities:
        """Polars tests the rows that are left, on its own threads. So no filter has to be taken."""
        is_query = isinstance(self._result, Query)
        return ReaderCapabilities(pre_slice=is_query, supported_filter="partial")

    def build_file_reader(self, source: str | bytes, multi_scan_context: dict[Any, Any]) -> Reader:
        """Polars reads ahead on threads of its own, which must be done before Python ends."""
        reader = copy(self)
        reader._visit = _core.begin_visit()
        return reader

    def on_drop(self) -> None:
        self._visit = None

    def schema(self) -> pl.Schema:
        return self._columns.schema

    def known_rows(self) -> int | None:
        """If that takes no reading."""
        query = self._result
        if not isinstance(query, Query) or not query._steps <= {"select", "metadata"}:
            return None
        rows, is_exact = _core.snapshot_rows(self._snapshot) if self._snapshot else (0, False)
        return rows if is_exact else None

    def n_rows_in_file(self, limit: int | None = None) -> int:
        result = self._result
        return (result.limit(limit) if limit and isinstance(result, Query) else result).count()

    def collect_batches(
        self,
        *,
        columns: Sequence[str],
        row_index: tuple[str, int] | None,
        pre_slice: tuple[int, int | None] | None,
        filters: Sequence[FilterExpr],
        num_pipelines: int,
    ) -> Iterator[pl.DataFrame]:
        frames = self._frames(list(columns), pre_slice, [each.expr for each in filters])
        while (frame := _core.next_for_consumer(frames)) is not None:
            yield frame

    def _frames(
        self, names: list[str], span: tuple[int, int | None] | None, filters: list[pl.Expr]
    ) -> Iterator[pl.DataFrame]:
        result, has_rows = self._result, False
        if isinstance(result, Query):
            if span is not None:  # which comes before the filters
                result = result.limit(sys.maxsize if span[1] is None else span[1], span[0])
            result = self._narrow(push(result, filters, self._columns), names)
        has_others = result.columns != names
        for frame in _read(result):
            has_rows |= frame.height > 0
            if has_others:
                frame = frame[names] if names else pl.DataFrame(height=frame.height)
            yield frame
        if not has_rows:
            self._let_polars_refuse(filters)

    def _narrow(self, query: Query, names: list[str]) -> Query:
        with suppress(UnsupportedError):
            return query.select(**({name: self._output(name) for name in names} or _NO_COLUMN))
        return query

    def _output(self, name: str) -> Expr:
        """Polars keeps strings as views, and would convert any other layout."""
        views = _VIEWS.get(self.schema()[name].base_type())
        return _call("cast", col(name), views) if views else col(name)

    def _let_polars_refuse(self, filters: list[pl.Expr]) -> None:
        """Polars finds that two operands cannot meet, as two time zones cannot, only as it
        evaluates them, and so not if Sluice leaves no rows."""
        for each in filters:
            if not is_made_at_run_time(each):
                tested = {name: self.schema()[name] for name in each.meta.root_names()}
                pl.DataFrame(schema=tested).filter(each)


def _in_polars_memory(query: Query) -> Query:
    pool = _core.create_polars_pool(query._table.cache._context, _allocator)
    moved = query._copy()
    moved._plan = _core.move_plan(query._plan, pool)
    return moved


def _read(result: Result) -> Iterator[pl.DataFrame]:
    """Each frame costs a few changes of thread, so small arrays go several to a frame. Their number
    at most doubles, since Polars may want only the first rows."""
    arrays, count = result._sluice_arrays(), 1
    while group := list(islice(arrays, count)):
        frame = pl.DataFrame(_Stream(result, group))
        yield frame
        fitting = _FRAME_ROWS * count // (frame.height + 1)
        count = max(1, min(2 * count, fitting, _MOST_ARRAYS))


@dataclass
class _Stream:
    result: Result
    arrays: list[object]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _arrow.export(self.result.__arrow_c_schema__, iter(self.arrays))
