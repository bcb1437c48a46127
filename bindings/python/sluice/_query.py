"""Queries, and the actions that run them."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Never, SupportsIndex, TypeAlias

from . import _arguments, _arrow, _combined, _core, _display, _metadata
from ._expr import Descending, Expr, col, count, lit
from ._report import Explanation, Progress
from ._rows import Computed, Head, Rows, first_arrays
from ._source import Action, Source
from .errors import InvalidError, TypeMismatchError, UnknownColumnError, UnsupportedError

if TYPE_CHECKING:
    from ._cache import Cache
    from ._dataset import Dataset

Column: TypeAlias = str | int | Expr
SortKey: TypeAlias = Column | Descending


class Table(NamedTuple):
    """What a query reads: a dataset or a single batch."""

    cache: Cache
    schema: _core.Schema
    source: Source
    is_serial: bool  # whether an action that is given no threads reads the source as one would
    dataset: _core.Dataset | None = None
    batch: _core.Batch | None = None


class Result(Rows):
    """Rows that any Arrow library can read, any number of times. They are computed each time."""

    __slots__ = ("__weakref__",)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return _core.column_names(self._schema())

    def count(self) -> int:
        """The number of rows."""
        with self._input()._action():
            return _core.drain(self._open())

    def head(self, n: int = 5) -> Head:
        """Computes the first rows, which print as a table."""
        rows = _arguments.integer("n", n, high=sys.maxsize)
        arrays = first_arrays(self._limited(rows)._sluice_arrays(), rows)
        return Head(_arrow.library("pyarrow").table(Computed(self, arrays)).slice(0, rows))

    def cache(self, *, name: str | None = None) -> Dataset:
        """The rows as a dataset of the same cache, which its first action will build."""
        return self._input()._table.cache.cache(self, name=name)

    def save(self, path: _arguments.Path, *, compress: bool = True) -> None:
        """Writes the rows to a file, as `Dataset.save` does."""
        self.cache()._save(_arguments.path("the path", path), compress, self._input()._options)

    def __arrow_c_schema__(self) -> object:
        return _core.export_schema(self._schema())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A request must have the result's fields. The types are always the result's own, as the
        protocol allows."""
        if requested_schema is not None and not _core.same_fields(
            self.__arrow_c_schema__(), requested_schema
        ):
            raise InvalidError(f"the requested schema has other fields than {self!r}: use select")
        return _arrow.export(self.__arrow_c_schema__, self._sluice_arrays())

    def __repr__(self) -> str:
        names = self.columns
        shown = _arguments.printable(", ".join(names[:20])) + (", ..." if len(names) > 20 else "")
        return f"<sluice.{type(self).__name__.strip('_')} of {shown or 'no columns'}>"

    def _repr_html_(self) -> str:
        """The columns alone, since showing a query must not run it."""
        columns = _display.as_html(_arrow.library("pyarrow").table(Computed(self, iter(()))))
        return f"{columns}<p>A sluice.{type(self).__name__.strip('_')}: head() shows its rows.</p>"

    def _read(self) -> Computed:
        return Computed(self, self._sluice_arrays())

    def _limited(self, rows: int) -> Result:
        """A result that begins with the same rows, and costs less if it can."""
        return self

    def _sluice_arrays(self, repeatable: bool = False) -> Iterator[object]:
        """The capsule of each array. `Source.open` knows a result by this name, and needs the same
        rows to come in the same order and form each time."""
        query = self._input()
        with query._action():
            cursor = self._open(repeatable)
        while True:
            with query._action():
                array = _core.next_array(cursor)
            if array is None:
                return
            yield array

    def _schema(self) -> _core.Schema:
        raise NotImplementedError

    def _input(self) -> Query:
        """The query whose table and options this is computed with."""
        raise NotImplementedError

    def _parent(self) -> _core.Dataset | None:
        """The dataset that this reads."""
        return self._input()._table.dataset

    def _open(self, repeatable: bool = False) -> _core.Cursor:
        raise NotImplementedError


class _Result(Result):
    __slots__ = ("_columns", "_open_cursor", "_query", "_reads_table")

    def __init__(
        self,
        schema: _core.Schema,
        query: Query,
        open_cursor: Callable[[bool], _core.Cursor],
        reads_table: bool = True,
    ) -> None:
        self._columns = schema
        self._query = query
        self._open_cursor = open_cursor
        self._reads_table = reads_table

    def _schema(self) -> _core.Schema:
        return self._columns

    def _input(self) -> Query:
        return self._query

    def _parent(self) -> _core.Dataset | None:
        return super()._parent() if self._reads_table else None

    def _open(self, repeatable: bool = False) -> _core.Cursor:
        return self._open_cursor(repeatable)


class Query(Result):
    """A chain of steps: filters, selections, aggregations, sorts and limits.

    A query is immutable. Each step returns a new one, or raises at once if it makes no sense.
    Nothing is read until an action: `count`, `explain`, or an Arrow library reading the rows.
    """

    __slots__ = ("_metadata", "_options", "_plan", "_steps", "_table")

    def __init__(self, table: Table) -> None:
        self._table = table
        self._options: _core.Options = (0, table.is_serial, True, None, None)
        self._plan = _core.create_plan(table.schema)
        self._steps: frozenset[str] = frozenset()  # the kinds of those in the plan's last query
        self._metadata = _metadata.of_table(table.schema)  # of the columns that the next step sees

    def filter(self, condition: Expr | Iterable[Expr], *more: Expr | Iterable[Expr]) -> Query:
        """Keeps the rows for which every condition is true. They may come in a list."""
        query = self._ready_for("filter")
        for each in _arguments.flatten((condition, *more)):
            if not isinstance(each, Expr):
                raise _arguments.wrong_expression("a condition", "an expression", each)
            query = query._then(("filter", each._node))
        return query

    def select(self, /, *columns: Column | Iterable[Column], **named: Column) -> Query:
        """Columns by name, index or expression, or lists of them. A keyword names a column."""
        outputs = self._outputs(columns, named)
        if not outputs:
            raise InvalidError("select needs a column")
        return self._ready_for("select")._then(("select", outputs))

    def group_by(self, /, *keys: Column | Iterable[Column], **named: Column) -> GroupBy:
        """The keys are given as to `select`."""
        query = self._ready_for("group_by")
        outputs = self._outputs(keys, named)
        names = [name for name, _ in outputs]
        return GroupBy(query._then(("group_by", outputs)) if outputs else query, names)

    def agg(self, /, *unnamed: Never, **aggregates: Expr) -> Query:
        """One row, with a column for each keyword: an aggregate, or an expression of some."""
        return self._ready_for("agg")._aggregate([], unnamed, aggregates)

    def sort(self, key: SortKey | Iterable[SortKey], *more: SortKey | Iterable[SortKey]) -> Query:
        """By columns or expressions, or lists of them, each ascending unless it is `desc()`.

        NULLs come last. Rows that tie keep their order, and groups that tie go by their keys.
        """
        keys = _arguments.flatten((key, *more))
        if not keys:
            raise InvalidError("sort needs a key")
        query = self._ready_for("sort")._shuffled()
        for each in keys:
            descends = isinstance(each, Descending)
            node = each._key._node if isinstance(each, Descending) else _as_node(each)
            query = query._then(("sort", (node, descends)))
        return query

    def limit(self, rows: int, offset: int = 0) -> Query:
        """Keeps the first rows after the first `offset`, and reads no more than they need."""
        span = _arguments.integer("the offset", offset), _arguments.integer("the limit", rows)
        return (self._ready_for("limit") if offset else self)._then(("limit", span))

    def options(
        self,
        *,
        threads: int | None = None,
        retain: bool = True,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Query:
        """The same query, with all three settings replaced for its actions.

        `threads` is by default the cache's. Without `retain`, memory is left as it is: nothing that
        is read is kept. `progress` is called between batches, and cancels the action by returning
        False or by raising.
        """
        query = self._copy()
        query._options = action_options(self._table, threads, retain, progress)
        return query

    def count(self) -> int:
        """The number of rows. On a dataset, this builds whatever has not been built, but for the
        columns of files, which wait for a query that names them."""
        table = self._table
        if "agg" in self._steps:
            return super().count()
        if self._steps & {"then", "sort", "limit"}:
            return Result.count(self.select(row=lit(True)))
        if table.dataset is None or "filter" in self._steps:
            total = _arrow.read_integers("a count", self.agg(rows=count()))
            return int.from_bytes(total, sys.byteorder)
        with self._action():
            return _core.count(table.dataset, self._options)

    def explain(self) -> Explanation:
        """Runs the query, and tells what it read and what it skipped."""
        scan = self._scan("explain")
        with self._action():
            _core.drain(scan)
        indices, counts = _core.explain(scan)
        names = _core.column_names(self._table.schema)
        return Explanation(tuple(names[index] for index in indices), *counts)

    def take(self, row_ids: Iterable[int] | _arrow.Data) -> Result:
        """The rows that `row_id()` named, in the order given. The query may only select."""
        if self._steps - {"select", "metadata"}:
            raise InvalidError("take cannot follow a filter, an aggregation, a sort or a limit")
        packed = _pack_row_ids(row_ids)
        query = self._shuffled()
        query._scan("take", row_ids=packed)  # refuses a bad request now
        return _Result(
            query._schema(), query, lambda repeatable: query._scan("take", repeatable, packed)
        )

    def partial(self) -> Result:
        """An aggregation's unfinished state, which `merge` can combine with others."""
        schema = _core.partial_schema(self._plan)
        return _Result(schema, self, lambda repeatable: self._execute(True, repeatable))

    def merge(self, partials: Iterable[_arrow.Data]) -> Result:
        """The result of this aggregation over the given partials of equal queries, which are read
        now. This query's own rows are not read."""
        expected = _core.export_schema(_core.partial_schema(self._plan))
        if not isinstance(partials, Iterable):
            raise _arguments.wrong_type("the partials", "a collection", partials)
        gathered = _core.create_executor(self._plan)
        for position, partial in enumerate(partials):
            schema, arrays = _arrow.read("a partial", partial)
            if not _core.same_columns(expected, schema):
                raise TypeMismatchError(f"partial {position} has the columns of another query")
            for each in arrays:
                _core.add_partial(gathered, each)
        _core.end_input(gathered, True)
        held = list(iter(lambda: _core.next_array(gathered), None))

        def merged(repeatable: bool) -> _core.Cursor:
            executor = _core.create_executor(self._plan)
            for each in held:
                _core.add_partial(executor, each)
            _core.end_input(executor, False)
            return executor

        return _Result(self._schema(), self, merged, reads_table=False)

    def _input(self) -> Query:
        return self

    def _limited(self, rows: int) -> Result:
        return self.limit(rows)

    def _action(self) -> Action:
        return Action(self._table.source)

    def _schema(self) -> _core.Schema:
        return _core.result_schema(self._plan)

    def _copy(self) -> Query:
        query = Query.__new__(Query)
        query._table, query._options, query._plan = self._table, self._options, self._plan
        query._steps, query._metadata = self._steps, self._metadata
        return query

    def _then(self, step: _core.Step) -> Query:
        kind, detail = step
        query = self._copy()
        if self._metadata and isinstance(detail, list):
            query._metadata = self._metadata.after(kind, detail)
            query._plan = _core.extend(query._plan, ("metadata", query._metadata.packed()))
        query._plan = _core.extend(query._plan, step)
        query._steps |= {kind}
        return query

    def _shuffled(self) -> Query:
        """For rows that will come in another order."""
        if not self._metadata:
            return self
        metadata = self._metadata.shuffled()
        query = self._then(("metadata", metadata.packed()))
        query._metadata = metadata
        return query

    def _ready_for(self, step: str) -> Query:
        """Goes on to a query over the result so far, if the last one has no place for the step."""
        follows_limit = "limit" in self._steps and step not in ("select", "limit")
        follows_sort = "sort" in self._steps and step in ("group_by", "agg", "sort")
        if not ("agg" in self._steps or follows_limit or follows_sort):
            return self
        if not self._steps & {"agg", "sort"}:
            raise UnsupportedError(f"{step} cannot follow limit: persist the query, and query that")
        query = self._then(("then", None))
        query._steps = frozenset({"then"})
        return query

    def _outputs(self, columns: Iterable[object], named: dict[str, Column]) -> _core.Outputs:
        names: list[str] = []
        outputs = []
        for column in _arguments.flatten(columns):
            node = _as_node(column)
            kind, key = (node[2] if node[0] == "encoded" else node)[:2]
            if kind == "row_id":
                outputs.append(("row_id", node))
            elif kind != "col":
                raise InvalidError(f"{Expr(node)!r} needs a name: give it as a keyword")
            elif isinstance(key, str):
                outputs.append((key, node))
            elif key < len(names := names or self.columns):
                outputs.append((names[key], node))
            else:
                raise UnknownColumnError(f"no column {key} among {len(names)}")
        for name, given in named.items():
            outputs.append((_arguments.name("a column's name", name), _as_node(given)))
        return outputs

    def _aggregate(
        self, keys: list[str], unnamed: Iterable[object], aggregates: dict[str, Expr]
    ) -> Query:
        for each in _arguments.flatten(unnamed):
            _as_aggregate("an aggregate", each)
            raise InvalidError(f"{each!r} needs a name: give it as a keyword")
        if not aggregates and not keys:
            raise InvalidError("agg needs an aggregate")
        outputs = []
        for name, aggregate in aggregates.items():
            _arguments.name("a column's name", name)
            outputs.append((name, _as_aggregate(repr(name), aggregate)))
        if all(_combined.is_aggregate(node) for _, node in outputs):
            return self._then(("agg", outputs))
        parts, selected = _combined.split(keys, outputs)
        query = self._then(("agg", parts))
        return query._ready_for("select")._then(("select", selected))

    def _open(self, repeatable: bool = False) -> _core.Cursor:
        if self._table.dataset is None:
            return self._execute(False, repeatable)
        return self._scan("a scan", repeatable)

    def _scan(
        self, action: str, repeatable: bool = False, row_ids: bytes | None = None
    ) -> _core.Cursor:
        table = self._table
        if table.dataset is None:
            raise UnsupportedError(f"{action} needs a dataset, not a single batch")
        return _core.open_scan(
            table.dataset, table.source, self._plan, self._options, repeatable, row_ids
        )

    def _execute(self, partial: bool, repeatable: bool) -> _core.Cursor:
        executor = _core.create_executor(self._plan)
        if self._table.batch is None:
            _core.add_scan(executor, self._scan("a scan", repeatable))
        else:
            _core.add_batch(executor, self._table.batch)
        _core.end_input(executor, partial)
        return executor


class GroupBy:
    """A query that has its keys and awaits its aggregates."""

    __slots__ = ("_keys", "_query")

    def __init__(self, query: Query, keys: list[str]) -> None:
        self._query = query
        self._keys = keys

    def agg(self, /, *unnamed: Never, **aggregates: Expr) -> Query:
        """A row for each group, in any order: the keys, then a column for each keyword."""
        return self._query._aggregate(self._keys, unnamed, aggregates)


def action_options(
    table: Table,
    threads: int | None,
    retain: bool,
    progress: Callable[[Progress], bool | None] | None,
) -> _core.Options:
    thread_count = _arguments.positive_or_default("threads", threads, _arguments.MAX_THREADS)
    is_serial = table.is_serial and threads is None
    if progress is None:
        return thread_count, is_serial, retain, None, None
    if not callable(progress):
        raise _arguments.wrong_type("progress", "callable", progress)
    return thread_count, is_serial, retain, lambda *counts: progress(Progress(*counts)), None


def _as_node(column: object) -> _core.Node:
    if isinstance(column, str):
        return "col", _arguments.name("a column's name", column)
    if isinstance(column, Expr):
        return column._node
    if isinstance(column, bool) or not isinstance(column, SupportsIndex):
        raise _arguments.wrong_expression("a column", "a name, an index or an expression", column)
    return col(_arguments.integer("a column's index", column))._node


def _as_aggregate(what: str, value: object) -> _core.Node:
    if not isinstance(value, Expr):
        raise _arguments.wrong_expression(what, "an aggregate, such as col(x).sum()", value)
    return value._node


def _pack_row_ids(row_ids: Iterable[int] | _arrow.Data) -> bytes:
    if _arrow.is_data(row_ids):
        return _arrow.read_integers("the row ids", row_ids)
    if not isinstance(row_ids, Iterable):
        raise _arguments.wrong_type("the row ids", "a collection", row_ids)
    return array("Q", (_arguments.integer("a row id", each) for each in row_ids)).tobytes()
