"""DuckDB's own table beside the same rows in Sluice, and what a plan gave to each."""

import json

import sluice
import sluice_duckdb


def beside_its_own(result, table, threads=2):
    """`t` is DuckDB's own table, and `cached` is Sluice's."""
    connection = sluice_duckdb.connect(config={"threads": threads})
    connection.register("arrow", table)
    connection.execute("CREATE TABLE t AS FROM arrow")
    connection.unregister("arrow")
    sluice_duckdb.register(connection, "cached", result)
    return connection


def connect(table):
    dataset = sluice.Cache().cache(table)
    dataset.count()
    return beside_its_own(dataset, table)


def assert_agrees(connection, sql):
    """Compares types, and text, in which a NaN equals itself."""
    actual, expected = (connection.sql(sql.replace("{t}", t)) for t in ["cached", "t"])
    assert actual.types == expected.types
    rows = actual.fetchall()
    assert list(map(repr, rows)) == list(map(repr, expected.fetchall()))
    return rows


def operators(connection, sql, analyze=False):
    """Those of the plan over Sluice, from the top down."""

    def walk(node):
        yield node
        for child in node.get("children", []):
            yield from walk(child)

    how = "ANALYZE, FORMAT json" if analyze else "FORMAT json"
    ((_, text),) = connection.sql(f"EXPLAIN ({how}) {sql.replace('{t}', 'cached')}").fetchall()
    plan = json.loads(text)
    return [each for root in (plan["operator"] if analyze else plan) for each in walk(root)]


def in_duckdb(connection, sql):
    """What is left to DuckDB: operators other than projections, and "Filters" inside a scan."""
    found = operators(connection, sql)
    names = {each["name"].strip() for each in found} - {"PROJECTION", "SLUICE_SCAN", "SLUICE_QUERY"}
    return names | {"Filters" for each in found if each["extra_info"].get("Filters")}


def rows_read(connection, sql):
    """How many rows Sluice handed over."""
    found = operators(connection, sql, analyze=True)
    return sum(each["intermediate_rows"] for each in found if "SLUICE" in each["name"])
