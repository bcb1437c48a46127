"""A SQL query as a dataset's source."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

import sluice
from sluice.errors import InvalidError

from ._connection import add_view, quoted, tables, views

_ARRAY_ROWS = 65_536

_VARIABLES = """SELECT name, value, type FROM duckdb_variables() WHERE type != '"NULL"'"""
_HIDING = """
    FROM (SELECT 'table' AS kind, table_catalog = 'temp' AS is_temporary, table_name AS name
          FROM information_schema.tables
          UNION ALL SELECT 'macro', database_name = 'temp', function_name FROM duckdb_functions())
    SELECT any_value(name) FILTER (is_temporary)
    GROUP BY kind, lower(name) HAVING count(DISTINCT is_temporary) = 2"""

# The operators whose rows come in the same order each time, if their input's do.
_KEEP_ORDER = {"PROJECTION", "FILTER", "LIMIT", "STREAMING_LIMIT", "UNION", "UNNEST"}
_MAKE_ORDER = {"ORDER_BY", "TOP_N", "UNGROUPED_AGGREGATE"}


def cache(
    cache: sluice.Cache,
    connection: DuckDBPyConnection,
    sql: str,
    *,
    level: sluice.StorageLevel = sluice.StorageLevel.MEMORY_AND_DISK,
    name: str | None = None,
) -> sluice.Dataset:
    """The result of a SELECT, as a dataset that its first action will build.

    The query is the dataset's lineage. It runs on cursors of its own, with the settings and the
    registered datasets that the connection has now. Rows that would come in no certain order are
    sorted, so that they can be computed again.
    """
    query = _Query(connection, sql)
    return cache.persist([query.read], level, schema=query.schema, name=name)


class _Query:
    def __init__(self, connection: DuckDBPyConnection, sql: str) -> None:
        statements = connection.extract_statements(sql)
        if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
            raise InvalidError(
                "cache takes one SELECT statement, in which a PIVOT needs its IN list"
            )
        self._sql = _without_semicolons(sql)
        self._tables = tables(connection)  # kept alive for the variables that name them
        self._views = views(connection)
        self._database = connection.cursor()  # so that the dataset does not keep the connection
        self._settings = _settings(connection).items() - _settings(self._database).items()
        self._variables = connection.sql(_VARIABLES).fetchall()
        self._refuse_temporary(connection)
        with self._cursor() as cursor:
            ((_, plan),) = cursor.sql(f"EXPLAIN (FORMAT json) {self._sql}").fetchall()
            self._is_ordered = all(map(_is_ordered, json.loads(plan)))
            self.schema = cursor.sql(self._sql).limit(0).to_arrow_table().schema

    def read(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._arrays())

    def _arrays(self) -> Iterator[pa.RecordBatch]:
        with self._cursor() as cursor:
            rows = cursor.sql(self._sql)
            is_ordered = (
                self._is_ordered and _settings(cursor)["preserve_insertion_order"] == "true"
            )
            yield from (rows if is_ordered else rows.order("ALL")).to_arrow_reader(_ARRAY_ROWS)

    def _cursor(self) -> DuckDBPyConnection:
        cursor = self._database.cursor()
        for setting, value in self._settings:
            cursor.execute(f"SET SESSION {quoted(setting)} = ?", [value])
        for variable, value, kind in self._variables:
            cursor.execute(f"SET VARIABLE {quoted(variable)} = ?::{kind}", [value])
        cursor.execute("SET python_enable_replacements = false")  # they would be this module's
        for name, table in self._views.items():
            add_view(cursor, name, table)
        return cursor

    def _refuse_temporary(self, connection: DuckDBPyConnection) -> None:
        """A cursor would take the lasting table or macro that a temporary one hides."""
        for (name,) in connection.sql(_HIDING).fetchall():
            if name not in self._views:
                raise InvalidError(
                    f"the temporary {name!r} hides another, which the cached query would find: "
                    "drop or rename it"
                )


def _without_semicolons(sql: str) -> str:
    """DuckDB cannot make a subquery of a statement that has one."""
    text = bytearray(sql.encode())
    for offset, _ in duckdb.tokenize(sql):
        if text[offset : offset + 1] == b";":
            text[offset] = ord(" ")
    return text.decode()


def _settings(connection: DuckDBPyConnection) -> dict[str, str]:
    return dict(connection.sql("SELECT name, value FROM duckdb_settings()").fetchall())


def _is_ordered(operator: dict[str, Any]) -> bool:
    name: str = operator["name"].strip()
    inputs = operator["children"]
    if not inputs:
        return name != "SLUICE_QUERY"
    return name in _MAKE_ORDER or (name in _KEEP_ORDER and all(map(_is_ordered, inputs)))
