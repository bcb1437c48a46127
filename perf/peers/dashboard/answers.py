"""Whether a result is one of those that a query allows.

Engines may break ties as they like, and without an order every row ties. So DuckDB lists each row
that could appear, with the places that it could take. A result must have the right length, and each
of its rows must use up one of those, in one of its places.
"""

from __future__ import annotations

import math
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, TypeAlias

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ..answers import TOLERANCE

Row: TypeAlias = tuple[Any, ...]


class Answer:
    def __init__(self, table: pa.Table, candidates: str, limit: int | None) -> None:
        """`candidates` is a statement on the table `t`, made by `sql.with_places`."""
        database = duckdb.connect()
        database.register("t", table)
        self._candidates = database.sql(candidates).to_arrow_table()
        places = 1 + pc.max(self._candidates["last_place"]).as_py() if self._candidates else 0
        self.length: int = min(places, limit or places)
        kinds = self._candidates.schema.types[:-2]
        self._is_float = [pa.types.is_floating(kind) for kind in kinds]

    def fault(self, rows: list[Row]) -> str | None:
        """What is wrong with the result, if anything."""
        if len(rows) != self.length:
            return f"it has {len(rows)} rows, not {self.length}"
        if any(len(row) != len(self._is_float) for row in rows):
            return f"it does not have {len(self._is_float)} columns"
        unused = defaultdict(list)
        for *values, first, last in rows_of(self._like(rows)):
            exact, floats = self._split(tuple(values))
            unused[exact].append((first, last, floats))
        for place, row in enumerate(rows):
            exact, floats = self._split(row)
            fitting = (
                (first, last, theirs)
                for first, last, theirs in unused[exact]
                if first <= place <= last and all(map(_close, floats, theirs))
            )
            if (found := next(fitting, None)) is None:
                return f"row {place} cannot be {row}"
            unused[exact].remove(found)
        return None

    def _like(self, rows: list[Row]) -> pa.Table:
        """Millions may tie, so only those with these rows' integers become Python's objects."""
        table = self._candidates
        for at, values in enumerate(zip(*rows, strict=True)):
            if pa.types.is_integer(kind := table[at].type):
                wanted = pa.array([each if each is None else int(each) for each in values], kind)
                table = table.filter(pc.is_in(table[at], wanted))
        return table

    def _split(self, row: Row) -> tuple[Row, Row]:
        pairs = list(zip(row, self._is_float, strict=True))
        return tuple(x for x, inexact in pairs if not inexact), tuple(
            x for x, inexact in pairs if inexact
        )


def rows_of(table: pa.Table) -> list[Row]:
    return list(zip(*(map(_naive, each.to_pylist()) for each in table.columns), strict=True))


def _naive(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value


def _close(found: float | None, expected: float | None) -> bool:
    if found is None or expected is None:
        return found is expected
    return math.isclose(found, expected, rel_tol=TOLERANCE)
