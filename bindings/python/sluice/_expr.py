"""Expressions: immutable trees, which mean nothing until a query binds them to its columns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn, TypeAlias

from . import _arguments, _arrow
from ._constant import Value, constant
from .errors import InvalidError

Operand: TypeAlias = "Expr | Value"


class Aggregate:
    """A function of many rows, for `agg`. Make one with `count()` or a method of `Expr`."""

    __slots__ = ("_function", "_value")

    def __init__(self, function: str, value: Expr) -> None:
        self._function = function
        self._value = value

    def __repr__(self) -> str:
        return f"{self._value!r}.{self._function}()"


class ArrowValues(NamedTuple):
    schema: object
    arrays: list[object]


class Expr:
    """A value for each row. Start from `col`; any other operand is taken as a constant."""

    __slots__ = ("_detail", "_kind", "_operands")
    __array_ufunc__ = None  # makes NumPy's scalars leave `scalar < expr` to this class

    def __init__(self, kind: str, operands: tuple[Expr, ...] = (), detail: Any = None) -> None:
        self._kind = kind
        self._operands = operands
        self._detail = detail

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return Expr("==", (self, lit(other)))

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return Expr("!=", (self, lit(other)))

    def __lt__(self, other: Operand) -> Expr:
        return Expr("<", (self, lit(other)))

    def __le__(self, other: Operand) -> Expr:
        return Expr("<=", (self, lit(other)))

    def __gt__(self, other: Operand) -> Expr:
        return Expr(">", (self, lit(other)))

    def __ge__(self, other: Operand) -> Expr:
        return Expr(">=", (self, lit(other)))

    def __and__(self, other: Operand) -> Expr:
        return Expr("&", (self, lit(other)))

    def __rand__(self, other: Operand) -> Expr:
        return Expr("&", (lit(other), self))

    def __or__(self, other: Operand) -> Expr:
        return Expr("|", (self, lit(other)))

    def __ror__(self, other: Operand) -> Expr:
        return Expr("|", (lit(other), self))

    def __invert__(self) -> Expr:
        return Expr("~", (self,))

    def __add__(self, other: Operand) -> Expr:
        return Expr("+", (self, lit(other)))

    def __radd__(self, other: Operand) -> Expr:
        return Expr("+", (lit(other), self))

    def __sub__(self, other: Operand) -> Expr:
        return Expr("-", (self, lit(other)))

    def __rsub__(self, other: Operand) -> Expr:
        return Expr("-", (lit(other), self))

    def __mul__(self, other: Operand) -> Expr:
        return Expr("*", (self, lit(other)))

    def __rmul__(self, other: Operand) -> Expr:
        return Expr("*", (lit(other), self))

    def between(self, low: Operand, high: Operand) -> Expr:
        """Includes both ends."""
        return Expr("between", (self, lit(low), lit(high)))

    def is_in(self, values: Iterable[Value] | _arrow.Data) -> Expr:
        """SQL's IN, over Python values or one Arrow column. They are read now."""
        if _arrow.is_data(values):
            schema, arrays = _arrow.read("the values", values)
            return Expr("is_in", (self,), ArrowValues(schema, list(arrays)))
        if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
            raise _arguments.wrong_type("the values of is_in", "a collection", values)
        return Expr("is_in", (self,), list(map(constant, values)))

    def is_null(self) -> Expr:
        return Expr("is_null", (self,))

    def is_not_null(self) -> Expr:
        return ~self.is_null()

    def is_not_distinct_from(self, other: Operand) -> Expr:
        """Equality under which NULL equals NULL. It is never NULL itself."""
        return Expr("is_not_distinct_from", (self, lit(other)))

    def starts_with(self, prefix: str | bytes) -> Expr:
        return Expr("starts_with", (self, lit(prefix)))

    def ends_with(self, suffix: str | bytes) -> Expr:
        return Expr("ends_with", (self, lit(suffix)))

    def contains(self, part: str | bytes) -> Expr:
        return Expr("contains", (self, lit(part)))

    def encoded(self) -> Expr:
        """For `select`: the column as an Arrow dictionary, without expanding its values."""
        return Expr("encoded", (self,))

    def count(self) -> Aggregate:
        """The number of values that are not NULL."""
        return Aggregate("count", self)

    def sum(self) -> Aggregate:
        return Aggregate("sum", self)

    def min(self) -> Aggregate:
        return Aggregate("min", self)

    def max(self) -> Aggregate:
        return Aggregate("max", self)

    def mean(self) -> Aggregate:
        return Aggregate("mean", self)

    def __bool__(self) -> NoReturn:
        raise InvalidError(
            "an expression has no truth value: use &, | and ~ for and, or and not, "
            "put each comparison in brackets, and use between() for a < x < b"
        )

    def __repr__(self) -> str:
        return _describe(self, depth=8)


def col(column: str | int) -> Expr:
    """A column, by its name or by its index from 0."""
    if isinstance(column, str):
        return Expr("col", (), _arguments.name("a column's name", column))
    return Expr("col", (), _arguments.integer("a column's index", column, high=2**63 - 1))


def lit(value: Operand) -> Expr:
    """A constant. Operators do this themselves; `select` needs it."""
    return value if isinstance(value, Expr) else Expr("lit", (), constant(value))


def row_id() -> Expr:
    """A uint64 that names the row, for `take`."""
    return Expr("row_id")


def count() -> Aggregate:
    """The number of rows."""
    return lit(True).count()


def _describe(expr: Expr, depth: int) -> str:
    if depth == 0:
        return "..."
    kind = expr._kind
    operands = [_describe(operand, depth - 1) for operand in expr._operands]
    if not operands:
        return "row_id()" if kind == "row_id" else f"{kind}({expr._detail!r})"
    if kind == "~":
        return f"(~{operands[0]})"
    if kind == "is_in":
        return f"{operands[0]}.is_in(...)"
    if kind.isidentifier():
        return f"{operands[0]}.{kind}({', '.join(operands[1:])})"
    return f"({operands[0]} {kind} {operands[1]})"
