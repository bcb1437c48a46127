"""Seeded random SQL has one answer: over DuckDB's own table, and over Sluice with pushdown or not.

SLUICE_SEEDS=first:last runs more of them."""

import math
import os
from random import Random

import duckdb
import pyarrow as pa
import pytest

import sluice
from random_tables import random_columns
from twins import beside_its_own, in_duckdb

SEEDS = range(*map(int, os.environ.get("SLUICE_SEEDS", "0:12").split(":")))
QUERIES = 25
TESTS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]


def readable(array):
    """Whether DuckDB takes all the values as Arrow."""
    try:
        duckdb.from_arrow(pa.table({"a": array})).select("a::VARCHAR").to_arrow_table()
    except duckdb.Error:
        return False
    return array.type != pa.null()


def random_table(random):
    columns = random_columns(random)
    rows = len(columns[0].array)
    table = {each.name: each.array for each in columns if readable(each.array)}
    small = pa.array([random.choice([None, *range(-3, 9)]) for _ in range(rows)], pa.int32())
    moments = [random.choice([None, random.randrange(-(10**15), 2 * 10**15)]) for _ in range(rows)]
    return pa.table(
        table
        | {
            "id": pa.array(range(rows), pa.int64()),
            "small": small,
            "at": pa.array(moments, pa.timestamp("us", random.choice([None, "Europe/Paris"]))),
            "point": pa.StructArray.from_arrays([small], ["y"]),
            "items": pa.ListArray.from_arrays(pa.array(range(rows + 1), pa.int32()), small),
        }
    )


class Writer:
    def __init__(self, random, connection):
        self.random = random
        table = connection.table("t")
        self.types = dict(zip(table.columns, map(str, table.types), strict=True))
        sample = table.order(f"hash(id + {random.randrange(99)})").limit(30)
        self.values = sample.select("COLUMNS(*)::VARCHAR").to_arrow_table().to_pydict()

    def column(self):
        return self.random.choice(list(self.types))

    def constant(self, name):
        text = self.random.choice(self.values[name] or [None])
        if text is None or "\0" in text:
            return f"NULL::{self.types[name]}"
        return "'" + text.replace("'", "''") + f"'::{self.types[name]}"

    def value(self, name):
        choice, kind, column = self.random.choice, self.types[name], f'"{name}"'
        forms = [
            f"coalesce({column}, {self.constant(name)})",
            f"CASE WHEN small > 2 THEN {column} ELSE {self.constant(name)} END",
        ]
        if kind.endswith(("INT", "INTEGER", "FLOAT", "DOUBLE")) or kind.startswith("DECIMAL"):
            other = choice(["small", "3", "0.25", "1e3", column])
            forms += [f"({column} {choice('+-*')} {other})"] * 3
            forms += [f"({column} {choice(['/', '//', '%'])} {choice([1, 7, 300])})"]
            forms += [f"{column}::{choice(['DOUBLE', 'INTEGER', 'UBIGINT', 'DECIMAL(30, 4)'])}"]
        elif kind == "VARCHAR":
            forms += [f"{choice(['length', 'strlen', 'upper'])}({column})"]
            forms += [f"substring({column}, {choice([1, 2, -2, 0])}, {choice([0, 1, 3])})"]
        elif kind == "DATE" or kind.startswith("TIMESTAMP"):
            forms += [f"{choice(['year', 'month', 'day', 'isodow', 'hour', 'second'])}({column})"]
            forms += [f"date_trunc('{choice(['year', 'week', 'day', 'minute'])}', {column})"]
            forms += [f"{column}::{choice(['DATE', 'TIMESTAMP'])}"]
        elif kind.startswith("STRUCT"):
            forms += [f"{column}.y"]
        return choice(forms) if self.random.random() < 0.35 else column

    def condition(self, depth=2):
        random, name = self.random, self.column()
        if depth and random.random() < 0.45:
            both = random.choice([" AND ", " OR "]).join(self.condition(depth - 1) for _ in "ab")
            return f"{random.choice(['', '', 'NOT '])}({both})"
        listed = ", ".join(self.constant(name) for _ in range(random.choice([1, 3, 8])))
        forms = [f"{random.choice(TESTS)} {self.constant(name)}"] * 4 + [
            f"{random.choice(TESTS)} {self.value(random.choice([name, self.column()]))}",
            f"BETWEEN {self.constant(name)} AND {self.constant(name)}",
            f"{random.choice(['IN', 'NOT IN'])} ({listed})",
            random.choice(["IS NULL", "IS NOT NULL"]),
        ]
        if self.types[name] == "VARCHAR":
            pattern = "".join(random.choices(["%", "%", "_", "a", "b", "the ", "é", "\\"], k=3))
            forms += [f"{random.choice(['LIKE', 'NOT LIKE'])} '{pattern}'"] * 3
        return f"({self.value(name)} {random.choice(forms)})"

    def aggregate(self):
        random, name = self.random, self.column()
        value = self.value(name)
        forms = ["count(*)", f"count({value})", f"count(DISTINCT {value})"]
        forms += [f"min({value})", f"max({value})", f"arg_max({value}, id)"]
        if "INT" in self.types[name] or "DECIMAL" in self.types[name]:
            forms += [f'sum("{name}")', f'sum("{name}" * small)', f'avg("{name}")', "median(small)"]
        forms += ["sum(small * 0.5::DOUBLE)", "stddev(small)"]
        where = f" FILTER ({self.condition(0)})" if random.random() < 0.15 else ""
        return random.choice(forms) + where

    def query(self):
        """Its rows are in a certain order."""
        random = self.random
        where = f"WHERE {self.condition()}" if random.random() < 0.75 else ""
        values = [self.value(self.column()) for _ in range(random.randint(1, 2))]
        way = random.choice(["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"])
        limit = f"LIMIT {random.choice([1, 5, 200])} OFFSET {random.choice([0, 0, 3])}"
        totals = ", ".join(self.aggregate() for _ in range(random.randint(1, 3)))
        keys = ", ".join(str(n + 1) for n in range(len(values)))
        listed, key = ", ".join(values), self.column()
        return random.choice(
            [
                f"SELECT id, {listed} FROM {{t}} {where} ORDER BY id",
                f"SELECT id, {listed} FROM {{t}} {where} ORDER BY 2{way}, id {limit}",
                f"SELECT {totals} FROM {{t}} {where}",
                f"SELECT {listed}, {totals} FROM {{t}} {where} GROUP BY {keys} ORDER BY {keys}",
                f"SELECT {listed}, count(*) AS n, {totals} FROM {{t}} {where} GROUP BY {keys} "
                f"HAVING n > {random.randint(0, 2)} ORDER BY n{way}, {keys} {limit}",
                f'SELECT {totals} FROM {{t}} WHERE "{key}" IN '
                f'(SELECT "{key}" FROM {{t}} {where} ORDER BY id LIMIT {random.choice([2, 99])})',
            ]
        )


def answer(connection, sql):
    """As text, which every value has; but floats as they are."""
    rows = connection.sql(sql)
    kinds = list(map(str, rows.types))
    cells = [
        f"#{n + 1}{'' if kind in ('DOUBLE', 'FLOAT') else '::VARCHAR'}"
        for n, kind in enumerate(kinds)
    ]
    return kinds, rows.select(", ".join(cells)).fetchall()


def assert_fails_unoptimized(connection, sql):
    """DuckDB's own table has more statistics, by which it may skip an expression that fails."""
    connection.execute("PRAGMA disable_optimizer")
    with pytest.raises(duckdb.DataError):
        answer(connection, sql.replace("{t}", "t"))
    connection.execute("PRAGMA enable_optimizer")


def is_same(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, float):
        return repr(ours) == repr(theirs) or math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
    return ours == theirs


@pytest.mark.parametrize("seed", SEEDS)
def test_random_queries(seed):
    random = Random(seed)
    table = random_table(random)
    connection = beside_its_own(sluice.Cache().cache(table), table)
    connection.execute("SET TimeZone = 'America/New_York'")
    writer, compared, wholly_pushed = Writer(random, connection), 0, 0
    for _ in range(QUERIES):
        sql = writer.query()
        try:
            kinds, expected = answer(connection, sql.replace("{t}", "t"))
        except (duckdb.BinderException, duckdb.DataError, duckdb.InvalidInputException):
            continue
        for pushdown in False, True:
            connection.execute(f"SET sluice_pushdown = {pushdown}")
            try:
                found_kinds, found = answer(connection, sql.replace("{t}", "cached"))
            except duckdb.DataError:
                assert_fails_unoptimized(connection, sql)
                continue
            assert (found_kinds, len(found)) == (kinds, len(expected)), (pushdown, sql)
            for ours, theirs in zip(found, expected, strict=True):
                assert ours == theirs or all(map(is_same, ours, theirs)), (pushdown, sql)
        compared += 1
        wholly_pushed += in_duckdb(connection, sql) <= {"ORDER_BY", "TOP_N", "EMPTY_RESULT"}
    assert compared > QUERIES // 3
    assert wholly_pushed
