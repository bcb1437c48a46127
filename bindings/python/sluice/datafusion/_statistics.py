"""What the planner is told: the message Statistics of datafusion_common.proto."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from .. import _core
from ._wire import field

# The share of rows that a filter is taken to pass. It is DataFusion's guess for its own filters.
_SELECTIVITY = 0.2

# For a value of no fixed width: a view, and about as many bytes again.
_GUESSED_BYTES = 32


class Count(NamedTuple):
    value: int
    is_exact: bool


class Counts:
    """Of a dataset as it is now. A scan of the snapshot agrees with them, whatever is appended."""

    def __init__(self, dataset: _core.Dataset) -> None:
        self.snapshot = _core.create_snapshot(dataset)
        self.rows = Count(*_core.snapshot_rows(self.snapshot))
        self._nulls = _core.snapshot_nulls(self.snapshot, dataset)

    def of_scan(
        self, columns: Sequence[int], schema: pa.Schema, is_filtered: bool, limit: int | None
    ) -> bytes:
        """DataFusion answers from what is exact, without reading the table."""
        if not self.rows.is_exact:
            return unknown(len(columns))
        rows = Count(int(self.rows.value * _SELECTIVITY) + 1, False) if is_filtered else self.rows
        if limit is not None and limit < rows.value:
            rows = Count(limit, rows.is_exact)
        size = Count(rows.value * sum(map(_width, schema.types)), False)
        described = (self._of_column(index, rows) for index in columns)
        return _count(1, rows) + _count(2, size) + b"".join(field(3, each) for each in described)

    def _of_column(self, index: int, rows: Count) -> bytes:
        """Distinct values are left out. Beside a guess at the filters they make joins look larger
        than they are, and DataFusion then shuffles sides that it could have kept."""
        nulls = Count(*self._nulls[index])
        if rows != self.rows:
            nulls = Count(nulls.value * rows.value // max(self.rows.value, 1), False)
        return _count(3, nulls)


def unknown(columns: int) -> bytes:
    return field(3, b"") * columns


def _count(number: int, count: Count) -> bytes:
    """A Precision, whose value is a ScalarValue of uint64."""
    return field(number, field(1, int(not count.is_exact)) + field(2, field(11, count.value)))


def _width(kind: pa.DataType) -> int:
    is_fixed = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return int(kind.bit_width + 7) // 8 if is_fixed and kind != pa.null() else _GUESSED_BYTES
