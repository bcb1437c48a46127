"""Lets DuckDB 2.0 push its projections and filters into Sluice.

This is an example to copy, not API: it reads pyarrow's serialized expressions, whose form is not
promised. DuckDB does not apply a pushed filter again, so pyarrow applies what Sluice cannot.
"""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds

import sluice
from sluice import Expr, col

LOGIC: dict[str, Callable[..., Expr]] = {
    "and_kleene": operator.and_,
    "or_kleene": operator.or_,
    "invert": operator.invert,
}
COMPARISONS: dict[str, Callable[..., Expr]] = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


class SluiceDataset(ds.InMemoryDataset):  # type: ignore[misc]
    """A dataset, or a query that only filters and selects, as a table for DuckDB.

    It is for DuckDB alone, which uses `schema` and `scanner`. To pyarrow itself it is empty.
    """

    def __init__(self, query: sluice.Query) -> None:
        query.filter(sluice.lit(True))  # refuses an aggregation or a limit now
        super().__init__([], pa.schema(query))
        self.query = query

    def scanner(self, columns: list[str] | None, filter: ds.Expression | None) -> Scanner:
        query = self.query
        wanted = query.columns if columns is None else columns
        if filter is None:
            return Scanner(query, wanted)
        tree, tested = parse(filter)
        complete = True
        for conjunct in conjuncts(tree):
            try:
                query = query.filter(translate(conjunct))
            except (sluice.Error, RecursionError):
                complete = False
        return Scanner(query, wanted) if complete else Scanner(query, wanted, filter, tested)


class Scanner(NamedTuple):
    """As much of pyarrow's Scanner as DuckDB uses. That one would read ahead on other threads."""

    query: sluice.Query
    wanted: list[str]
    filter: ds.Expression | None = None
    tested: Sequence[str] = ()

    def to_reader(self) -> pa.RecordBatchReader:
        read = [*self.wanted, *self.tested] or self.query.columns[:1]
        reader = pa.RecordBatchReader.from_stream(self.query.select(*dict.fromkeys(read)))
        kept = (batch if self.filter is None else batch.filter(self.filter) for batch in reader)
        schema = pa.schema(map(reader.schema.field, self.wanted))
        return pa.RecordBatchReader.from_batches(schema, (b.select(self.wanted) for b in kept))


def translate(node: Any) -> Expr:
    """Knows the forms that DuckDB writes. Its NULLs and NaNs behave as Sluice's do."""
    match node:
        case [name, *operands] if name in LOGIC:
            return LOGIC[name](*map(translate, operands))
        case [name, str(column), pa.Scalar() as constant] if name in COMPARISONS:
            return COMPARISONS[name](col(column), constant.as_py())
        case ["is_null", str(column), _]:
            return col(column).is_null()
        case ["is_valid", str(column)]:
            return col(column).is_not_null()
        case ["if_else", ["is_valid", _], ["is_in", str(column), options], _]:
            return col(column).is_in(options["value_set"].values)
    raise sluice.errors.UnsupportedError("pyarrow must evaluate this")


def conjuncts(tree: Any) -> Iterator[Any]:
    pending = [tree]
    while pending:
        match pending.pop():
            case ["and_kleene", left, right]:
                pending += right, left
            case node:
                yield node


def parse(expression: ds.Expression) -> tuple[Any, list[str]]:
    """Its tree and its columns. A node is a column's name, a scalar or [function, *arguments].

    A pickled expression is an Arrow file: its metadata spells the tree out in prefix order, and its
    columns hold the scalars.
    """
    _, (file,) = expression.__reduce__()
    scalars = pa.ipc.open_file(file).get_batch(0)
    tokens = metadata(scalars.schema)
    open_calls: list[list[Any]] = [[]]
    columns = []
    for key, value in tokens:
        if key == "call":
            open_calls.append([value])
        elif key == "end":
            call = open_calls.pop()
            open_calls[-1].append(call)
        elif key == "field_ref":
            open_calls[-1].append(value)
            columns.append(value)
        elif key == "nested_field_ref":
            path = [next(tokens)[1] for _ in range(int(value))]
            open_calls[-1].append(["struct_field", *path])
            columns.append(path[0])
        else:
            open_calls[-1].append(scalars[int(value)][0])
    return open_calls[0][0], columns


def metadata(schema: pa.Schema) -> Iterator[tuple[str, str]]:
    """Read through Arrow's C interface, because `schema.metadata` drops repeated keys."""
    capsule = schema.__arrow_c_schema__()
    words = ctypes.POINTER(ctypes.c_void_p)
    get_pointer = ctypes.PYFUNCTYPE(words, ctypes.py_object, ctypes.c_char_p)
    at = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_schema")[2]

    def take(size: int) -> bytes:
        nonlocal at
        at += size
        return ctypes.string_at(at - size, size)

    def number() -> int:
        return int.from_bytes(take(4), "little")

    for _ in range(number()):
        yield take(number()).decode(), take(number()).decode()
