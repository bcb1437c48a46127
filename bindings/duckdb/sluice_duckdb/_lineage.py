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

from ._connection import add_view, folded, quoted, tables, views

_ARRAY_ROWS = 65_536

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
            raise InvalidError("cache takes one SELECT statement")
        self._sql = _without_semicolons(sql)
        self._tables = tables(connection)  # kept alive for the variables that name them
        self._views = views(connection)
        self._database = connection.cursor()  # so that the dataset does not keep the connection
        self._settings = _settings(connection).items() - _settings(self._database).items()
        self._variables = connection.sql(
            "SELECT name, value, type FROM duckdb_variables()"
        ).fetchall()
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
            yield from (rows if self._is_ordered else rows.order("ALL")).to_arrow_reader(
                _ARRAY_ROWS
            )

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
        """A cursor would not find such a table, or worse, would find another of its name."""
        temporary = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'temp'"
        hidden = {name for (name,) in connection.sql(temporary).fetchall()} - self._views.keys()
        ((tree,),) = connection.execute("SELECT json_serialize_sql(?)", [self._sql]).fetchall()
        named = set(map(folded, _tables_in(json.loads(tree))))
        for name in hidden:
            if folded(name) in named:
                raise InvalidError(
                    f"{name!r} is temporary, so only its connection can read it: "
                    "make it an ordinary table, or cache it and register that"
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


def _tables_in(node: object) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "BASE_TABLE":
        yield node["table_name"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _tables_in(child)


def _is_ordered(operator: dict[str, Any]) -> bool:
    name, inputs = operator["name"].strip(), operator["children"]
    if not inputs:
        return name != "SLUICE_QUERY"
    return name in _MAKE_ORDER or (name in _KEEP_ORDER and all(map(_is_ordered, inputs)))
