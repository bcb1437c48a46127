"""Sluice as a table of DataFusion's. Only this package needs DataFusion."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, lru_cache, partial
from threading import Event
from typing import NamedTuple

import datafusion
import pyarrow as pa

from .. import _arguments, _core
from .._cache import Cache
from .._dataset import Dataset
from .._expr import col, lit
from .._level import StorageLevel, from_bits
from .._query import Query, Result, Table
from ..errors import Error, UnsupportedError
from . import _filters, _statistics

__all__ = ["register"]

_VERSION = "55"  # of core/datafusion_abi.h, and of the messages that are read and written here
_UNSUPPORTED, _INEXACT, _EXACT = range(3)
_BATCH_ROWS = 65_536
_POLL_SECONDS = 0.05
_REMEMBERED_FILTERS = 64  # each is judged, perhaps several times, before it is requested


def register(context: datafusion.SessionContext, name: str, dataset: Result) -> None:
    """Makes the dataset a table of the context, which keeps it alive. This reads no row.

    Sluice reads just the columns and rows that a query asks for, on DataFusion's threads, and
    evaluates the filters that mean the same in both. Strings come as views.

    A query or another result will do too. It is then computed whenever it is read.
    """
    if not isinstance(context, datafusion.SessionContext):
        raise _arguments.wrong_type("the context", "a datafusion.SessionContext", context)
    if not isinstance(dataset, Result):
        raise _arguments.wrong_type("a table", "a dataset or a query", dataset)
    if datafusion.__version__.partition(".")[0] != _VERSION or sys.maxsize < 2**32:
        raise UnsupportedError(
            f"sluice.datafusion needs a 64-bit datafusion {_VERSION}, not {datafusion.__version__}"
        )
    context.register_table(_arguments.name("a table's name", name), _Table(dataset))


@cache
def _codec() -> object:
    """What DataFusion writes filters with. The context's own would pickle the Python functions in
    them, and fail the query if it could not."""
    context = datafusion.SessionContext().with_python_udf_inlining(enabled=False)
    return context.__datafusion_logical_extension_codec__()


class Request(NamedTuple):
    """For core/datafusion.c: what one query reads."""

    owner: Dataset
    dataset: _core.Dataset
    snapshot: _core.Snapshot
    plan: _core.Plan
    is_serial: bool
    schema: object
    description: str
    most_partitions: int
    statistics: bytes
    partition_statistics: bytes


class _Table:
    def __init__(self, result: Result) -> None:
        self._result = result

    def __datafusion_table_provider__(self, session: object) -> object:
        planner = _Planner(self._result)
        return _core.create_provider(planner, planner.schema.__arrow_c_schema__(), _codec())


class _Planner:
    """Answers core/datafusion.c, on any thread."""

    def __init__(self, result: Result) -> None:
        self._input = result._input()._table
        self._dataset = (
            result if isinstance(result, Dataset) else Cache().persist(result, StorageLevel.NONE)
        )
        stored = pa.schema(result)
        self.schema = pa.schema(map(_with_views, stored), stored.metadata)
        self._translate = lru_cache(_REMEMBERED_FILTERS)(
            partial(_filters.translate, schema=self.schema)
        )
        self._outputs = [
            col(index) if given == kept else col(index).cast(given)
            for index, (given, kept) in enumerate(zip(self.schema.types, stored.types, strict=True))
        ]

    def judge(self, filters: bytes) -> bytes:
        """A verdict for each filter."""
        verdicts = bytearray()
        for each in _filters.split(filters):
            try:
                condition = self._translate(each)
                self._dataset.filter(condition.expr)
            except (Error, RecursionError):
                verdicts.append(_UNSUPPORTED)
            else:
                verdicts.append(_EXACT if condition.is_exact else _INEXACT)
        return bytes(verdicts)

    def request(self, projection: bytes | None, filters: bytes, limit: int | None) -> Request:
        dataset = self._dataset
        every = range(len(self.schema))
        columns = every if projection is None else memoryview(projection).cast("Q").tolist()
        conditions = [self._translate(each) for each in _filters.split(filters)]
        outputs = [self._outputs[index] for index in columns] or [lit(True)]
        query = dataset.filter([each.expr for each in conditions])
        query = query.select(**{str(position): each for position, each in enumerate(outputs)})
        query = query if limit is None else query.limit(limit)
        schema = pa.schema(map(self.schema.field, columns), self.schema.metadata)
        if _awaits_build(self._input):
            _build(self._input)
        counts = _statistics.Counts(dataset._handle)
        is_filtered = any(each.is_exact for each in conditions)
        return Request(
            dataset,
            dataset._handle,
            counts.snapshot,
            query._plan,
            dataset._table.is_serial,
            schema.__arrow_c_schema__(),
            _describe(schema, conditions, limit),
            _most_partitions(counts.rows),
            counts.of_scan(columns, schema, is_filtered, limit),
            _statistics.unknown(len(columns)),
        )


def _with_views(field: pa.Field) -> pa.Field:
    """An extension type may depend on its layout."""
    is_extension = b"ARROW:extension:name" in (field.metadata or {})
    is_text = field.type in (pa.string(), pa.large_string())
    return field.with_type(pa.string_view()) if is_text and not is_extension else field


def _awaits_build(table: Table) -> bool:
    """Whether it is a dataset of unknown size, of which something would be kept."""
    if table.dataset is None or from_bits(_core.dataset_level(table.dataset)) == StorageLevel.NONE:
        return False
    _, is_exact = _core.snapshot_rows(_core.create_snapshot(table.dataset))
    return not is_exact


def _build(table: Table) -> None:
    """On another thread, since the source may be DataFusion, which aborts the process if it is
    entered from within one of its own calls."""
    is_over = Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            build = pool.submit(Query(table).options(progress=lambda _: not is_over.is_set()).count)
            while not build.done():  # a Ctrl-C that another thread receives ends no wait
                wait([build], _POLL_SECONDS)
        finally:
            is_over.set()
    build.result()


def _most_partitions(rows: _statistics.Count) -> int:
    return -(-rows.value // _BATCH_ROWS) if rows.is_exact else sys.maxsize


def _describe(schema: pa.Schema, conditions: list[_filters.Condition], limit: int | None) -> str:
    """For EXPLAIN."""
    parts = [f"columns=[{', '.join(schema.names)}]"]
    parts += [f"{'filter' if each.is_exact else 'prefilter'}={each.expr!r}" for each in conditions]
    parts += [] if limit is None else [f"limit={limit}"]
    return _arguments.printable(f"Sluice({', '.join(parts)})")
