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

_BAR_LOADING = ("allow_unsigned_extensions", "enable_external_access", "lock_configuration")

_registered: WeakKeyDictionary[DuckDBPyConnection, dict[str, Table]] = WeakKeyDictionary()


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> DuckDBPyConnection:
    """As `duckdb.connect`, with the extension loaded. No other unsigned one can be, unless `config`
    allows that."""
    wanted = {"allow_unsigned_extensions": False, **(config or {})}
    later = {setting: wanted.pop(setting) for setting in _BAR_LOADING if setting in wanted}
    connection = duckdb.connect(
        os.fspath(database), read_only, wanted | {"allow_unsigned_extensions": True}
    )
    connection.load_extension(PATH)
    for setting, value in later.items():
        connection.execute(f"SET {setting} = ?", [value])
    return connection


def register(connection: DuckDBPyConnection, name: str, dataset: sluice.Result) -> None:
    """Gives the dataset a name in the connection's SQL, in place of whatever has it now.

    A query or another result will do too. It is then computed whenever it is read.
    """
    if not isinstance(dataset, sluice.Result):
        raise TypeError(f"register takes a Sluice dataset, not {type(dataset).__name__}: cache it")
    if not isinstance(dataset, sluice.Dataset):
        dataset = sluice.Cache().persist(dataset, sluice.StorageLevel.NONE)
    loaded = connection.sql("FROM duckdb_settings() WHERE name = 'sluice_pushdown'").fetchall()
    if not loaded:
        raise InvalidError("the connection lacks the extension: open it with sluice_duckdb.connect")
    table = Table(dataset)
    connection.execute(f"DESCRIBE FROM {table.call}").fetchall()  # refuses a type that DuckDB lacks
    if folded(name) in {folded(each) for (each,) in connection.sql("SHOW TABLES").fetchall()}:
        add_view(connection, name, table)  # nothing else comes before a table
    connection.execute(f"SET VARIABLE {_variable(name)} = ?::UBIGINT", [table.key])
    _registered.setdefault(connection, {})[folded(name)] = table


def unregister(connection: DuckDBPyConnection, name: str) -> None:
    """Takes the name away, and lets go of its dataset. An unknown name is ignored."""
    if folded(name) in map(folded, views(connection)):
        connection.execute(f"DROP VIEW temp.main.{quoted(name)}")
    connection.execute(f"RESET VARIABLE {_variable(name)}")
    _registered.get(connection, {}).pop(folded(name), None)


def add_view(connection: DuckDBPyConnection, name: str, table: Table) -> None:
    connection.execute(f"CREATE OR REPLACE TEMPORARY VIEW {quoted(name)} AS FROM {table.call}")


def tables(connection: DuckDBPyConnection) -> list[Table]:
    return list(_registered.get(connection, {}).values())


def views(connection: DuckDBPyConnection) -> dict[str, Table]:
    """The registered tables that hide one of the database's."""
    found = connection.sql("SELECT view_name, sql FROM duckdb_views() WHERE temporary").fetchall()
    return {name: each for name, sql in found for each in tables(connection) if each.call in sql}


def _variable(name: str) -> str:
    """Where the extension looks for a table's key."""
    return quoted(f"sluice:{name}")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> str:
    """DuckDB's names ignore the case of ASCII letters."""
    return name.encode().lower().decode()
