"""The queries as Polars' lazy frames."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from ..query import OPERATORS
from .query import ROWS, Query


def _like(text: pl.Expr, pattern: str) -> pl.Expr:
    regex = "".join({"%": ".*", "_": "."}.get(each) or re.escape(each) for each in pattern)
    return text.cast(pl.String).str.contains(f"(?s)^{regex}$".replace("^.*", "").replace(".*$", ""))


OPERATIONS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    **{name: getattr(pl.Expr, name) for name in ("sum", "mean", "min", "max", "std", "median")},
    "column": pl.col,
    "constant": pl.lit,
    "<>": operator.ne,
    "/": operator.truediv,
    "and": operator.and_,
    "not": operator.invert,
    "between": pl.Expr.is_between,
    "in": lambda value, *members: value.is_in(members),
    "case": lambda condition, then, otherwise: pl.when(condition).then(then).otherwise(otherwise),
    "contains": lambda text, part: text.cast(pl.String).str.contains(part, literal=True),
    "like": _like,
    "bytes": lambda text: text.cast(pl.String).str.len_bytes(),
    "first_group": lambda text, pattern: text.cast(pl.String).str.replace(pattern, "$1"),
    "in_zone": lambda time, zone: time.dt.convert_time_zone(zone),
    "date": lambda time: time.dt.date(),
    "month": lambda time: time.dt.month(),
    "weekday": lambda time: time.dt.weekday(),
    "hour": lambda time: time.dt.hour(),
    "minute": lambda time: time.dt.minute(),
    "truncate": lambda time, unit: time.dt.truncate({"minute": "1m", "month": "1mo"}[unit]),
    "rows": pl.len,
    "distinct": pl.Expr.n_unique,
    "arg_max": pl.Expr.max_by,
}


def frame(
    query: Query, rows: pl.LazyFrame, operations: Mapping[str, Callable[..., Any]] = OPERATIONS
) -> pl.LazyFrame:
    outputs = [each.spell(operations).alias(f"c{at}") for at, each in enumerate(query.outputs)]
    if query.where:
        rows = rows.filter(query.where.spell(operations))
    if keys := len(query.keys):
        rows = rows.group_by(outputs[:keys]).agg(outputs[keys:])
    elif query.aggregates:
        rows = rows.select(outputs)
    if query.more_rows_than is not None:
        rows = rows.filter(pl.col(query.name_of(ROWS)) > query.more_rows_than)
    if query.order:
        by = [
            each.by.spell(operations) if query.select else query.name_of(each.by)
            for each in query.order
        ]
        rows = rows.sort(by, descending=[each.descending for each in query.order], nulls_last=True)
    if query.limit:
        rows = rows.slice(query.offset, query.limit)
    return rows.select(outputs) if query.select else rows
