"""Polars' filters as Sluice's, where they mean the same."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from operator import and_, eq, ge, gt, le, lt, ne, or_
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from .. import _time
from .._expr import Expr, col, lit
from .._query import Query
from ..errors import Error, UnsupportedError

_Operators: TypeAlias = dict[str, Callable[[Expr, Expr], Expr]]

_LOGIC: _Operators = {"And": and_, "Or": or_}
_ORDERINGS: _Operators = {"Lt": lt, "LtEq": le, "Gt": gt, "GtEq": ge}
_EQUALITIES: _Operators = {
    "Eq": eq,
    "NotEq": ne,
    "EqValidity": Expr.is_not_distinct_from,
    "NotEqValidity": lambda left, right: ~left.is_not_distinct_from(right),
}

# Characters that stand for themselves, or a special one after a backslash.
_PLAIN_TEXT = re.compile(r"(\^?)((?:[^][\\.+*?(){}^$]|\\[][\\.+*?(){}^$/-])+)(\$?)")
_ANCHORED: dict[str, Callable[[Expr, str], Expr]] = {
    "": Expr.contains,
    "^": Expr.starts_with,
    "$": Expr.ends_with,
    "^$": eq,
}

# The bits of each one's greatest value, and whether it has negative ones.
_INTEGERS: dict[pl.DataType, tuple[int, bool]] = {
    getattr(pl, f"{name}{bits}")(): (bits - is_signed, is_signed)
    for name, is_signed in (("Int", True), ("UInt", False))
    for bits in (8, 16, 32, 64, 128)
}


class Columns(NamedTuple):
    schema: pl.Schema
    ordered: frozenset[str]  # the dictionaries that declare an order


def push(query: Query, filters: Iterable[pl.Expr], columns: Columns) -> Query:
    """The query with each of the filters that it can take."""
    for each in filters:
        with suppress(Error, RecursionError):
            query = query.filter(_condition(_parse(each), columns))
    return query


def is_made_at_run_time(predicate: pl.Expr) -> bool:
    """As the bar of a top-k is. Only its label reaches Python, so Polars alone can apply it."""
    return "Display" in _parse(predicate).json


def _parse(expr: pl.Expr) -> _Node:
    """One that is too deep, or calls a function that cannot be pickled, has no known form."""
    try:
        return _Node(expr, json.loads(expr.meta.serialize(format="json")))
    except (RecursionError, pl.exceptions.PolarsError):
        return _Node(expr, {})


class _Node(NamedTuple):
    """An expression with its JSON, which names the operation but does not keep every constant."""

    expr: pl.Expr
    json: Any

    def parts(self) -> tuple[Any, list[_Node]]:
        """The operation and its operands."""
        match self.json:
            case {"BinaryExpr": {"op": operation, "left": left, "right": right}}:
                operands = [left, right]
            case {"Function": {"function": operation, "input": operands}}:
                pass
            case _:
                return self.json, []
        return operation, list(map(_Node, reversed(self.expr.meta.pop()), operands))


def _condition(node: _Node, columns: Columns) -> Expr:
    """Raises a Sluice error unless Sluice gives the same true, false or NULL for every row."""
    match node.parts():
        case {"Column": name}, []:
            return col(name)
        case {"Literal": _}, [] if (constant := _constant(node)).dtype == pl.Boolean:
            return lit(constant.item())
        case str(name), [left, right] if name in _LOGIC:
            return _LOGIC[name](_condition(left, columns), _condition(right, columns))
        case str(name), [left, right] if name in _EQUALITIES | _ORDERINGS:
            return _compare(left, name, right, columns)
        case {"Boolean": "Not"}, [operand]:
            return ~_condition(operand, columns)
        case {"Boolean": "IsNull"}, [operand]:
            return _value(operand, columns).is_null()
        case {"Boolean": "IsNotNull"}, [operand]:
            return _value(operand, columns).is_not_null()
        case {"Boolean": {"IsBetween": {"closed": closed}}}, [operand, low, high]:
            above = _compare(operand, "GtEq" if closed in ("Both", "Left") else "Gt", low, columns)
            below = _compare(
                operand, "LtEq" if closed in ("Both", "Right") else "Lt", high, columns
            )
            return above & below
        case {"Boolean": {"IsIn": {"nulls_equal": False}}}, [operand, values]:
            return _is_in(operand, values, columns)
        case {"StringExpr": "StartsWith"}, [operand, text]:
            return _value(operand, columns).starts_with(_constant(text).item())
        case {"StringExpr": "EndsWith"}, [operand, text]:
            return _value(operand, columns).ends_with(_constant(text).item())
        case {"StringExpr": {"Contains": {"literal": True}}}, [operand, text]:
            return _value(operand, columns).contains(_constant(text).item())
        case {"StringExpr": {"Contains": {"literal": False}}}, [operand, text]:
            return _matches(_value(operand, columns), _constant(text).item())
    raise UnsupportedError("Sluice lacks the operation")


def _matches(value: Expr, regex: str | None) -> Expr:
    """For alternatives of plain text, each of which may be anchored."""
    tests = []
    for alternative in (regex or "").split("|"):
        if not (found := _PLAIN_TEXT.fullmatch(alternative)):
            raise UnsupportedError("Sluice has no regular expressions")
        start, text, end = found.groups()
        tests.append(_ANCHORED[start + end](value, re.sub(r"\\(.)", r"\1", text)))
    return reduce(or_, tests)


def _compare(left: _Node, name: str, right: _Node, columns: Columns) -> Expr:
    """Where Polars would round an operand, it has written a cast, which `_value` refuses."""
    if name in _EQUALITIES:
        return _EQUALITIES[name](_value(left, columns), _value(right, columns))
    if _has_declared_order(left, columns) or _has_declared_order(right, columns):
        raise UnsupportedError("the two do not follow the same declared orders")
    return _ORDERINGS[name](_value(left, columns), _value(right, columns))


def _has_declared_order(node: _Node, columns: Columns) -> bool:
    """Sluice follows that of every ordered dictionary, and Polars that of an Enum alone. It also
    imposes an Enum's on the other operand, even if the Enum is a constant."""
    name = _column(node, columns)
    return _constant(node).dtype == pl.Enum if name is None else name in columns.ordered


def _is_in(operand: _Node, values: _Node, columns: Columns) -> Expr:
    """Polars ignores NULLs among the values, and gives NULL for a NULL even if there are none."""
    members = _constant(values).explode().drop_nulls()
    if members.is_empty():
        raise UnsupportedError("in Sluice, IN () is never NULL")
    return _value(operand, columns).is_in(members)


def _column(node: _Node, columns: Columns) -> str | None:
    """Its name, if the node is a column or a cast that changes none of a column's values."""
    match node.json:
        case {"Column": str(name)}:
            return name
        case {"Cast": {"expr": {"Column": str(name)}}}:
            own = columns.schema[name]
            cast = pl.LazyFrame(schema={name: own}).select(node.expr).collect_schema()[name]
            return name if _holds(cast, own) else None
    return None


def _holds(wide: pl.DataType, narrow: pl.DataType) -> bool:
    """Whether every value of one type is the same value in the other."""
    match wide, narrow:
        case pl.Decimal(), pl.Decimal():
            more_digits = wide.precision - narrow.precision
            return 0 <= wide.scale - narrow.scale <= more_digits
        case pl.String(), pl.Categorical() | pl.Enum():
            return True
    if wide not in _INTEGERS or narrow not in _INTEGERS:
        return False
    (wide_bits, is_wide_signed), (bits, is_signed) = _INTEGERS[wide], _INTEGERS[narrow]
    return wide_bits >= bits and is_wide_signed >= is_signed


def _value(node: _Node, columns: Columns) -> Expr:
    if (name := _column(node, columns)) is not None:
        return col(name)
    constant = _constant(node)
    is_time = constant.dtype.is_temporal() and not constant.has_nulls()
    return _temporal(constant) if is_time else lit(constant.item())


def _temporal(constant: pl.Series) -> Expr:
    """From its count of units: Python's types have neither Polars' range nor nanoseconds."""
    match constant.dtype:
        case pl.Datetime(time_unit=name, time_zone=zone):
            clock, unit = _time.TIMESTAMP_ZONED if zone else _time.TIMESTAMP, _time.UNITS[name]
        case pl.Duration(time_unit=name):
            clock, unit = _time.DURATION, _time.UNITS[name]
        case pl.Time():
            clock, unit = _time.TIME, _time.NANOSECONDS
        case _:
            clock, unit = _time.DATE, _time.DAYS
    return Expr(("lit", (clock, constant.to_physical().item(), unit)))


def _constant(node: _Node) -> pl.Series:
    match node.json:
        case {"Literal": _} if len(constant := pl.select(node.expr).to_series()) == 1:
            return constant
    raise UnsupportedError("the operand is computed")
