"""A chain of filters and selections, and its translation into one query of the C API.

A C query has a single projection, so a step that follows a selection is given the terms that the
selection named in place of the table's columns.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from . import _core
from ._expr import Aggregate, ArrowValues, Expr
from .errors import InvalidError, UnknownColumnError

Outputs: TypeAlias = tuple[tuple[str, Expr], ...]

# sluice_operator and sluice_function
_OPERATORS = {
    "==": 1,
    "!=": 2,
    "<": 3,
    "<=": 4,
    ">": 5,
    ">=": 6,
    "is_not_distinct_from": 7,
    "&": 8,
    "|": 9,
    "+": 10,
    "-": 11,
    "*": 12,
    "starts_with": 13,
    "ends_with": 14,
    "contains": 15,
}
_FUNCTIONS = {"count": 1, "sum": 2, "min": 3, "max": 4, "mean": 5}


class Aggregation(NamedTuple):
    keys: Outputs
    aggregates: tuple[tuple[str, Aggregate], ...]


class Plan(NamedTuple):
    steps: tuple[Expr | Outputs, ...] = ()  # filters and selections
    aggregation: Aggregation | None = None
    limit: int | None = None


def prepare(plan: Plan, schema: _core.Schema) -> tuple[_core.Query, _core.Schema]:
    """The query, and the schema of its result."""
    query = _core.create_query(schema)
    scope = _Scope(query, None)
    for step in plan.steps:
        if isinstance(step, Expr):
            _core.add_filter(query, scope.term(step))
        else:
            scope = _Scope(query, [scope.output(name, value) for name, value in step])
    if plan.aggregation:
        for name, key in plan.aggregation.keys:
            _core.add_key(query, name, scope.term(key))
        for name, aggregate in plan.aggregation.aggregates:
            function = _FUNCTIONS[aggregate._function]
            _core.add_aggregate(query, name, function, scope.term(aggregate._value))
    else:
        for name, term, encoded in scope.columns or ():
            (_core.add_encoded if encoded else _core.add_column)(query, name, term)
    if plan.limit is not None:
        _core.add_limit(query, plan.limit)
    return query, _core.prepare(query)


class _Column(NamedTuple):
    name: str
    term: _core.Term
    encoded: bool


class _Scope:
    """What `col` means at one point of a chain: the last selection, or if None the table's own."""

    __slots__ = ("by_name", "columns", "query", "terms")

    def __init__(self, query: _core.Query, columns: list[_Column] | None) -> None:
        self.query = query
        self.columns = columns
        self.by_name: dict[str, list[_Column]] = {}
        self.terms: dict[int, _core.Term] = {}  # by id, so that a shared subtree is made once

    def output(self, name: str, value: Expr) -> _Column:
        if value._kind == "encoded":
            return _Column(name, self.term(value._operands[0]), True)
        if value._kind == "col" and self.columns is not None:
            return self._find(self.columns, value._detail)._replace(name=name)
        return _Column(name, self.term(value), False)

    def term(self, root: Expr) -> _core.Term:
        """Without recursion, because a long chain of ORs is as deep as it is long."""
        terms = self.terms
        pending = [root]
        while pending:
            expr = pending[-1]
            for operand in expr._operands:
                if id(operand) not in terms:
                    pending.append(operand)
                    break
            else:
                terms[id(pending.pop())] = self._make(expr)
        return terms[id(root)]

    def _make(self, expr: Expr) -> _core.Term:
        query, kind, detail = self.query, expr._kind, expr._detail
        if kind == "col":
            return self._column(detail)
        if kind == "lit":
            return _core.constant(query, detail)
        if kind == "row_id":
            return _core.row_id(query)
        first, *rest = [self.terms[id(operand)] for operand in expr._operands]
        if kind in _OPERATORS:
            return _core.binary(query, first, rest[0], _OPERATORS[kind])
        if kind == "between":
            return _core.between(query, first, *rest)
        if kind == "~":
            return _core.negate(query, first)
        if kind == "is_null":
            return _core.is_null(query, first)
        if kind == "is_in":
            return self._membership(first, detail)
        raise InvalidError(f"{expr!r} can only be selected as it is")

    def _membership(
        self, operand: _core.Term, values: ArrowValues | list[_core.Constant]
    ) -> _core.Term:
        if not isinstance(values, ArrowValues):
            return _core.in_constants(self.query, operand, values)
        if not values.arrays:
            return _core.in_constants(self.query, operand, [])
        return _core.in_arrays(self.query, operand, values.schema, values.arrays)

    def _column(self, key: str | int) -> _core.Term:
        if self.columns is not None:
            return self._find(self.columns, key).term
        if isinstance(key, str):
            return _core.column(self.query, key)
        return _core.column_at(self.query, key)

    def _find(self, columns: list[_Column], key: str | int) -> _Column:
        if not self.by_name:
            for column in columns:
                self.by_name.setdefault(column.name, []).append(column)
        found = self.by_name.get(key, []) if isinstance(key, str) else columns[key : key + 1]
        if len(found) != 1:
            how_many = "several columns" if found else "no column"
            raise UnknownColumnError(f"the selection has {how_many} {key!r}")
        return found[0]
