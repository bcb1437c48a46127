"""The queries in the SQL of DuckDB, ClickHouse, DataFusion and Hyper."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from ..engines.sql import quoted
from .query import Operand, Query, Term

DUCKDB = {op: f"({{0}} {op} {{1}})" for op in ("=", "<>", ">", "+", "-", "/", "and", "like")} | {
    "constant": "{0}",
    "not": "(NOT {0})",
    "between": "({0} BETWEEN {1} AND {2})",
    "in": "({0} IN ({1}, {2}))",
    "case": "CASE WHEN {0} THEN {1} ELSE {2} END",
    "bytes": "strlen({0})",
    "first_group": r"regexp_replace({0}, {1}, '\1')",
    "in_zone": "({0} AT TIME ZONE {1})",
    "date": "CAST({0} AS DATE)",
    "month": "extract(month FROM {0})",
    "weekday": "extract(isodow FROM {0})",
    "hour": "extract(hour FROM {0})",
    "minute": "extract(minute FROM {0})",
    "truncate": "date_trunc({1}, {0})",
    "rows": "count(*)",
    "distinct": "count(DISTINCT {0})",
    "sum": "sum({0})",
    "mean": "avg({0})",
    "min": "min({0})",
    "max": "max({0})",
    "std": "stddev_samp({0})",
    "median": "median({0})",
    "arg_max": "arg_max({0}, {1})",
}
CLICKHOUSE = DUCKDB | {
    "bytes": "length({0})",
    "first_group": r"replaceRegexpOne({0}, {1}, '\\1')",
    "in_zone": "toTimeZone({0}, {1})",
    "date": "toDate({0})",
    "weekday": "toDayOfWeek({0})",
    "truncate": "toDateTime(date_trunc({1}, {0}))",
    "std": "stddevSamp({0})",
    "median": "quantileExactInclusive(0.5)({0})",
    "arg_max": "argMax({0}, {1})",
}
DATAFUSION = DUCKDB | {"bytes": "octet_length({0})"}
# Hyper divides integers as integers, and gives their mean only a few decimals.
HYPER = DUCKDB | {
    "/": "(CAST({0} AS DOUBLE PRECISION) / {1})",
    "mean": "avg(CAST({0} AS DOUBLE PRECISION))",
    "bytes": "octet_length({0})",
    "arg_max": "max_by({0}, {1})",
}


def with_places(outputs: str, source: str, order: str, limit: int | None, offset: int) -> str:
    """Each row that may be in a result, with the first and last places that it may take."""
    window = f"OVER (ORDER BY {order})" if order else "OVER ()"
    start = f"rank() {window} - {offset + 1} AS first_place"
    end = f"count(*) {window} - {offset + 1} AS last_place"
    within = f" AND first_place < {limit}" if limit else ""
    return f"SELECT {outputs}, {start}, {end} FROM {source} QUALIFY last_place >= 0{within}"


@dataclass(frozen=True)
class Dialect:
    templates: Mapping[str, str]
    table: str = "t"
    enums: Collection[str] = ()  # DuckDB's columns of that kind
    has_escapes: bool = False  # backslashes, in strings

    def statement(self, query: Query) -> str:
        text = f"SELECT {self._outputs(query)} FROM {self._source(query)}"
        if query.order:
            text += f" ORDER BY {self._order(query)}"
        if query.limit:
            text += f" LIMIT {query.limit}"
        return f"{text} OFFSET {query.offset}" if query.offset else text

    def candidates(self, query: Query) -> str:
        outputs, order = self._outputs(query), self._order(query)
        return with_places(outputs, self._source(query), order, query.limit, query.offset)

    def _outputs(self, query: Query) -> str:
        return ", ".join(f"{self._term(each)} AS c{at}" for at, each in enumerate(query.outputs))

    def _source(self, query: Query) -> str:
        text = self.table
        if query.where:
            text += f" WHERE {self._term(query.where)}"
        if query.keys:
            text += f" GROUP BY {', '.join(str(at + 1) for at in range(len(query.keys)))}"
        if query.more_rows_than is not None:
            text += f" HAVING count(*) > {query.more_rows_than}"
        return text

    def _order(self, query: Query) -> str:
        return ", ".join(
            f"{self._term(each.by)} {'DESC' if each.descending else 'ASC'} NULLS LAST"
            for each in query.order
        )

    def _term(self, term: Operand) -> str:
        if isinstance(term, date):
            return f"DATE '{term}'"
        if isinstance(term, str):
            return quoted(term.replace("\\", "\\\\") if self.has_escapes else term)
        if not isinstance(term, Term):
            return str(term)
        if term.column:
            return f'"{term.column}"'
        operands = [self._term(each) for each in term.operands]
        match term:
            case Term("contains", (_, str(text))):
                return f"({operands[0]} LIKE {quoted(f'%{text}%')})"
            case Term("=" | "<>", (Term(column=name), str())) | Term(
                "case", (_, Term(column=name), Term("constant"))
            ) if name in self.enums:
                # Beside a plain string, it is the enum that would be cast, row by row.
                operands[-1] += f"::{name}_enum"
        return self.templates[term.op].format(*operands)
