"""Connections, and the names that they have for datasets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
from duckdb import DuckDBPyConnection

import sluice
from sluice.errors import InvalidError

from ._extension import PATH, Table

_registered: WeakKeyDictionary[DuckDBPyConnection, dict[str, Table]] = WeakKeyDictionary()


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> DuckDBPyConnection:
    """As `duckdb.connect`, with the extension loaded. No other unsigned one can be, unless `config`
    allows that."""
    unsigned = "allow_unsigned_extensions"
    connection = duckdb.connect(os.fspath(database), read_only, {**(config or {}), unsigned: True})
    connection.load_extension(PATH)
    connection.execute(f"SET {unsigned} = ?", [(config or {}).get(unsigned, False)])
    return connection


def register(connection: DuckDBPyConnection, name: str, dataset: sluice.Result) -> None:
    """Makes the dataset a temporary view of the connection, in place of any that had the name.

    A query or another result will do too. It is then computed whenever it is read.
    """
    if not isinstance(dataset, sluice.Result):
        raise TypeError(f"register takes a Sluice dataset, not {type(dataset).__name__}: cache it")
    if not isinstance(dataset, sluice.Dataset):
        dataset = sluice.Cache().persist(dataset, sluice.StorageLevel.NONE)
    loaded = connection.sql("FROM duckdb_settings() WHERE name = 'sluice_pushdown'").fetchall()
    if not loaded:
        raise InvalidError("the connection lacks the extension: open it with sluice_duckdb.connect")
    add_view(connection, name, Table(dataset))


def unregister(connection: DuckDBPyConnection, name: str) -> None:
    """Drops the view, and lets go of its dataset. An unknown name is ignored."""
    if _registered.get(connection, {}).pop(folded(name), None):
        connection.execute(f"DROP VIEW IF EXISTS temp.main.{quoted(name)}")


def add_view(connection: DuckDBPyConnection, name: str, table: Table) -> None:
    connection.execute(f"CREATE OR REPLACE TEMPORARY VIEW {quoted(name)} AS FROM {table.call}")
    _registered.setdefault(connection, {})[folded(name)] = table


def views(connection: DuckDBPyConnection) -> dict[str, Table]:
    """The registered tables that SQL has not dropped or replaced since."""
    tables = _registered.get(connection, {}).values()
    found = connection.sql("SELECT view_name, sql FROM duckdb_views() WHERE temporary").fetchall()
    return {name: table for name, sql in found for table in tables if table.call in (sql or "")}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> str:
    """DuckDB's names ignore the case of ASCII letters."""
    return name.encode().lower().decode()
