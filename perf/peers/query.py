"""A query that belongs to no engine, so that every engine is asked the same thing."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import reduce
from typing import Any, Literal, TypeAlias

Constant: TypeAlias = int | float | Decimal | str | date

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


@dataclass(frozen=True)
class Compare:
    column: str
    op: Literal["=", "<", "<=", ">", ">="]
    constant: Constant


@dataclass(frozen=True)
class Between:
    """Both ends are included."""

    column: str
    low: Constant
    high: Constant


@dataclass(frozen=True)
class In:
    column: str
    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class AnyOf:
    """The same as `In`, spelled as a chain of ORs."""

    column: str
    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class Contains:
    column: str
    text: str


@dataclass(frozen=True)
class Arithmetic:
    left: Value
    op: Literal["+", "-", "*"]
    right: Value


Condition: TypeAlias = Compare | Between | In | AnyOf | Contains
Value: TypeAlias = str | int | Arithmetic  # a str is a column's name


@dataclass(frozen=True)
class Aggregate:
    function: Literal["count", "sum", "min", "max", "mean"]
    value: Value = 1


COUNT = Aggregate("count")


@dataclass(frozen=True)
class Query:
    """The rows that meet every condition: either `select` of them, or `keys` then `aggregates`."""

    name: str
    where: tuple[Condition, ...] = ()
    select: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    aggregates: tuple[Aggregate, ...] = ()
    target: float = 1  # how many times as fast as the fastest peer Sluice should be
    sorted_on: str | None = None  # an ascending column, of which the peers may be told
    from_statistics: bool = False  # an engine could answer without reading a row

    @property
    def outputs(self) -> list[str]:
        """The columns that are read after the filter."""
        operands = (name for each in self.aggregates for name in _columns_of(each.value))
        return list(dict.fromkeys((*self.select, *self.keys, *operands)))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys((*(each.column for each in self.where), *self.outputs)))

    def spellings(self) -> dict[str, Query]:
        """Equal queries that an engine may run at different speeds, by label."""
        where = tuple(
            AnyOf(each.column, each.constants) if isinstance(each, In) else each
            for each in self.where
        )
        return {"": self} if where == self.where else {"": self, "ORs": replace(self, where=where)}


def evaluate(value: Value, column: Callable[[str], Any]) -> Any:
    """The value as an expression of any library that overloads Python's operators."""
    if isinstance(value, Arithmetic):
        return OPERATORS[value.op](evaluate(value.left, column), evaluate(value.right, column))
    return column(value) if isinstance(value, str) else value


def conjunction(terms: list[Any]) -> Any:
    return reduce(operator.and_, terms)


def disjunction(terms: list[Any]) -> Any:
    return reduce(operator.or_, terms)


def _columns_of(value: Value) -> Iterator[str]:
    if isinstance(value, Arithmetic):
        yield from _columns_of(value.left)
        yield from _columns_of(value.right)
    elif isinstance(value, str):
        yield value
