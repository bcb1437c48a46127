"""DataFusion's filters, the message LogicalExprNode of datafusion.proto, as Sluice's conditions.

DataFusion simplifies a filter again after it has been accepted. So whatever it can make of a form
that is taken here must be taken too, and be as exact.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import reduce
from operator import and_, eq, ge, gt, le, lt, ne, or_
from typing import Any, NamedTuple

import pyarrow as pa

from .._expr import Expr, col, lit
from ..errors import UnsupportedError
from . import _literals
from ._wire import Message

_COLUMN, _LITERAL, _BINARY, _IS_NULL, _IS_NOT_NULL, _NOT, _IN, _LIKE = 1, 3, 4, 6, 7, 8, 14, 31

_Operators = dict[bytes, Callable[[Any, Any], Expr]]

_LOGIC: _Operators = {b"And": and_, b"Or": or_}
_ORDERINGS: _Operators = {b"Lt": lt, b"LtEq": le, b"Gt": gt, b"GtEq": ge}
_EQUALITIES: _Operators = {
    b"Eq": eq,
    b"NotEq": ne,
    b"IsNotDistinctFrom": Expr.is_not_distinct_from,
    b"IsDistinctFrom": lambda left, right: ~left.is_not_distinct_from(right),
}
_MIRRORED = {b"Lt": b"Gt", b"LtEq": b"GtEq", b"Gt": b"Lt", b"GtEq": b"LtEq"}

# Patterns whose backslashes escape only what needs it.
_PLAIN_PATTERN = re.compile(r"(?:[^\\]|\\[%_\\])*")


class Condition(NamedTuple):
    """If it is exact, it is true, false or NULL where the filter is. If not, it is true at least
    where the filter is, and DataFusion checks the rows that pass."""

    expr: Expr
    is_exact: bool = True


class _Column(NamedTuple):
    type: pa.DataType  # of its values
    value: Expr
    has_declared_order: bool


def split(filters: bytes) -> list[bytes]:
    """The filters of a LogicalExprList."""
    return Message(filters).all(1)


def translate(node: bytes, schema: pa.Schema) -> Condition:
    """Raises a Sluice error if there is no such condition."""
    kind, body = Message(node).choice()
    if kind == _COLUMN:
        return Condition(_column(node, schema).value)
    if kind == _LITERAL:
        return Condition(lit(_literals.read(body).value))
    fields = Message(body)
    if kind == _BINARY:
        return _binary(fields.get(3), fields.all(1), schema)
    if kind == _IS_NULL:
        return Condition(_column(fields.get(1), schema).value.is_null())
    if kind == _IS_NOT_NULL:
        return Condition(_column(fields.get(1), schema).value.is_not_null())
    if kind == _NOT and (operand := translate(fields.get(1), schema)).is_exact:
        return Condition(~operand.expr)
    if kind == _IN:
        return _negated(fields.get(3, False), _is_in(_column(fields.get(1), schema), fields.all(2)))
    if kind == _LIKE and fields.get(4) in (b"", b"\\"):
        return _negated(fields.get(1, False), _like(_column(fields.get(2), schema), fields.get(3)))
    raise UnsupportedError("Sluice lacks the operation")


def _negated(negates: bool, expr: Expr) -> Condition:
    return Condition(~expr if negates else expr)


def _binary(operator: bytes, operands: list[bytes], schema: pa.Schema) -> Condition:
    if operator in _LOGIC:
        exprs, exact = zip(*(translate(each, schema) for each in operands), strict=True)
        return Condition(reduce(_LOGIC[operator], exprs), all(exact))
    if len(operands) != 2 or operator not in _ORDERINGS | _EQUALITIES:
        raise UnsupportedError("Sluice lacks the operator, or means something else by it")
    left, right = operands
    if _kind(left) == _LITERAL:
        left, right, operator = right, left, _MIRRORED.get(operator, operator)
    column = _column(left, schema)
    if _kind(right) == _LITERAL:
        return _compare_with_constant(column, operator, _constant(right, column))
    other = _column(right, schema)
    if other.type != column.type or pa.types.is_floating(column.type):
        raise UnsupportedError("the columns do not compare alike in both")
    return Condition(_comparison(operator, column, other)(column.value, other.value))


def _compare_with_constant(column: _Column, operator: bytes, constant: Any) -> Condition:
    compare = _comparison(operator, column)
    if not isinstance(constant, float) or (operator in _EQUALITIES and _is_ordinary(constant)):
        return Condition(compare(column.value, constant))
    # In DataFusion's order a NaN lies at the end that its sign names. Sluice has one, at the top.
    if math.isnan(constant):
        raise UnsupportedError("Sluice cannot tell one NaN from another")
    if operator in (b"Gt", b"GtEq"):
        return Condition(column.value >= constant, is_exact=False)
    if operator in (b"Lt", b"LtEq"):
        return Condition((column.value <= constant) | (column.value == math.nan), is_exact=False)
    if operator == b"Eq":
        return Condition(column.value == constant, is_exact=False)
    raise UnsupportedError("Sluice cannot tell one zero from the other")


def _comparison(operator: bytes, *columns: _Column) -> Callable[[Any, Any], Expr]:
    if operator in _EQUALITIES:
        return _EQUALITIES[operator]
    if any(each.has_declared_order for each in columns):
        raise UnsupportedError("DataFusion compares an ordered dictionary by its values")
    return _ORDERINGS[operator]


def _is_ordinary(value: float) -> bool:
    """Whether no other bits stand for the same value."""
    return value != 0 and not math.isnan(value)


def _is_in(column: _Column, members: list[bytes]) -> Expr:
    values = [_constant(each, column) for each in members]
    if not values or not all(_is_ordinary(each) for each in values if isinstance(each, float)):
        raise UnsupportedError("the two may treat no values, a zero or a NaN differently")
    return column.value.is_in(values)


def _like(column: _Column, node: bytes) -> Expr:
    """DataFusion may make a CASE of a pattern that matches everything."""
    pattern = _constant(node, column)
    if not (isinstance(pattern, str) and pattern.strip("%") and _PLAIN_PATTERN.fullmatch(pattern)):
        raise UnsupportedError("the two may read the pattern differently")
    return column.value.like(pattern)


def _kind(node: bytes) -> int:
    return Message(node).choice()[0]


def _column(node: bytes, schema: pa.Schema) -> _Column:
    kind, body = Message(node).choice()
    if kind != _COLUMN:
        raise UnsupportedError("the operand is computed")
    name = Message(body).get(1).decode()
    stored = schema.field(name).type
    is_ordered = pa.types.is_dictionary(stored) and stored.ordered
    return _Column(_literals.value_type(stored), col(name), is_ordered)


def _constant(node: bytes, column: _Column) -> Any:
    """DataFusion has already cast it to the column's type, or the column to its. So Sluice never
    has to convert, which it would do by rules of its own."""
    kind, body = Message(node).choice()
    if kind != _LITERAL or (literal := _literals.read(body)).type != column.type:
        raise UnsupportedError("the operand is computed, is NULL or has another type")
    return literal.value
