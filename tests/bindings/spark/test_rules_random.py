"""Seeded random queries, against uncached Spark. SLUICE_SEED varies them."""

import os
import random
from collections import Counter

import pytest
from harness import long, native_bytes, setting
from rules import ANSI, Run, session_with_rules, twins

SEED = int(os.environ.get("SLUICE_SEED", "0"))

# Each column's type, and the values that it draws from. Constants are drawn from them too.
COLUMNS = {
    "b": ("tinyint", [-128, -1, 0, 1, 5, 127]),
    "i": ("int", [-40, -3, 0, 1, 2, 7, 19, 1000]),
    "j": ("int", [-(2**31), -7, 0, 46341, 2**31 - 1]),
    "k": ("bigint", [-99, 0, 3, 12, 10**9, 10**12]),
    "l": ("bigint", [-(2**63), -5, 0, 2**53 + 1, 2**63 - 1]),
    "p": ("decimal(7, 2)", ["-99999.99", "-0.05", "0", "0.15", "1", "12.5", "99999.99"]),
    "q": ("decimal(18, 4)", ["-3.0005", "0", "0.0015", "2.5", "99999999999999.9999"]),
    "r": ("decimal(38, 10)", ["-1.0000000005", "0", "0.5", "123456789012345.0123456789"]),
    "w": ("decimal(38, 0)", ["-" + "9" * 38, "-1", "0", "17", "9" * 38]),
    "f": ("float", ["-0.0", "0.0", "0.1", "NaN", "-Infinity", "3e38"]),
    "g": ("double", ["-0.0", "0.0", "0.1", "-2.5", "NaN", "Infinity", "1e308"]),
    "d": ("date", ["1582-10-10", "1969-12-31", "1970-01-01", "2000-02-29", "2024-12-31"]),
    "s": ("string", ["", "a", "ab", "abcab", "b%", "é", "a longer string than a word holds"]),
    "z": ("boolean", ["true", "false"]),
}
KINDS = {"integer": "biijkkl", "decimal": "pppqqrw", "float": "fgg", "date": "d", "string": "s"}
EXACT = ["integer", "decimal"]


def constant(column, value):
    return f"CAST('{value}' AS {COLUMNS[column][0]})"


class Generator(random.Random):
    def pick(self, *makers):
        return self.choice(makers)()

    def some(self, make, least, most):
        return [make() for _ in range(self.randint(least, most))]

    def constant(self, kind):
        column = self.choice(KINDS[kind])
        return constant(column, self.choice(COLUMNS[column][1]))

    def value(self, kind=None, depth=2):
        kind = kind or self.choice(list(KINDS))
        if depth == 0 or self.random() < 0.35:
            return self.choice(KINDS[kind])

        def of(kind=kind):
            return self.value(kind, depth - 1)

        def other():
            return self.constant(kind) if self.random() < 0.4 else of()

        makers = [
            lambda: f"coalesce({of()}, {other()})",
            lambda: f"CASE WHEN {self.condition(depth - 1)} THEN {other()} END",
            lambda: f"IF({self.condition(depth - 1)}, {other()}, {other()})",
        ]
        if kind in (*EXACT, "float"):
            makers += 4 * [lambda: f"({of()} {self.choice('+-*')} {other()})"]
            makers += [lambda: f"{self.choice(['abs', 'negative'])}({of()})"]
        makers += {
            "integer": [
                lambda: f"({of()} {self.choice(['%', 'div'])} {self.choice([1, 3, 10])})",
                lambda: f"{self.choice(['year', 'month', 'day'])}({of('date')})",
                lambda: f"CAST({of()} AS {self.choice(['smallint', 'int', 'bigint'])})",
                lambda: f"int({self.condition(depth - 1)})",
            ],
            "decimal": 2
            * [
                lambda: f"CAST({of(self.choice(EXACT))} AS {self.decimal()})",
                lambda: f"({of()} * {of('integer')})",
            ],
            "float": [lambda: f"double({of('integer')})", lambda: f"({of()} / 3)"],
            "date": [lambda: f"date_add({of()}, i)"],
        }.get(kind, [])
        return self.pick(*makers)

    def decimal(self):
        precision = self.choice([9, 18, 19, 30, 38])
        return f"decimal({precision}, {self.choice([0, 1, 3])})"

    def condition(self, depth=2):
        kind = self.choice(list(KINDS))
        x = self.value(kind, depth)
        sign = self.choice(["=", "!=", "<", "<=", ">", ">=", "<=>"])
        makers = [
            lambda: f"{x} {sign} {self.constant(kind)}",
            lambda: f"{x} {sign} {self.value(kind, depth)}",
            lambda: f"{x} IN ({', '.join(self.some(lambda: self.constant(kind), 2, 4))})",
            lambda: f"{x} IS NOT NULL",
            lambda: f"s LIKE '{self.choice(['a%', '%b', '%a%b%', 'a%b', '_', '%'])}'",
            lambda: "z = true",
        ]
        if depth:
            join = self.choice([" AND ", " OR "])
            makers += 2 * [lambda: join.join(self.some(lambda: self.condition(depth - 1), 2, 3))]
            makers += [lambda: f"NOT {self.condition(depth - 1)}"]
        return f"({self.pick(*makers)})"

    def aggregate(self):
        call = self.pick(
            lambda: "count(*)",
            lambda: f"{self.choice(['count', 'min', 'max'])}({self.value()})",
            lambda: f"{self.choice(['sum', 'sum', 'avg'])}({self.value(self.choice(EXACT))})",
        )
        return f"{call} FILTER (WHERE {self.condition(1)})" if self.random() < 0.2 else call

    def query(self):
        source = f"FROM {{t}} WHERE {self.condition()}" if self.random() < 0.7 else "FROM {t}"

        def grouped():
            columns = self.some(lambda: self.value(depth=1), 0, 2) + self.some(self.aggregate, 1, 3)
            return f"SELECT {', '.join(columns)} {source} GROUP BY ALL"

        def projected():
            return f"SELECT id, {', '.join(self.some(self.value, 1, 3))} {source}"

        def top():
            orders = ["", "DESC", "NULLS LAST", "DESC NULLS FIRST"]
            keys = self.some(lambda: f"{self.value(depth=1)} {self.choice(orders)}", 1, 2)
            return f"SELECT id, g, s {source} ORDER BY {', '.join(keys)}, id LIMIT 9"

        return self.pick(grouped, grouped, projected, top)


def random_table(spark):
    """With two partitions, Spark's final step gives one answer in whichever order they come."""
    columns = []
    for seed, (name, (_, values)) in enumerate(COLUMNS.items()):
        choices = ", ".join([*(constant(name, value) for value in values), "NULL"])
        columns.append(f"array({choices})[pmod(hash(id, {seed}), {len(values) + 1})] AS {name}")
    return spark.range(0, 600, 1, 2).selectExpr("id", *columns)


@pytest.fixture(scope="module")
def spark():
    spark = session_with_rules()
    twins(spark, random_table(spark))
    yield spark
    assert native_bytes(spark) == 0
    spark.stop()


@pytest.mark.parametrize("ansi", ["true", "false"])
@pytest.mark.parametrize("queries", [20, long(300)])
def test_random_queries_give_sparks_answers(spark, ansi, queries):
    generator, seen = Generator(f"{SEED} {ansi} {queries}"), Counter()
    for _ in range(queries):
        sql = generator.query()
        with setting(spark, ANSI, ansi):
            expected, actual = (Run(spark, sql.format(t=name)) for name in ("plain", "cached"))
        if expected.failed and not actual.failed:
            # The one licence: operands of AND and OR have no fixed order, so an error may be in a
            # row that another operand settles. The rows must then be those of Spark's other mode.
            assert " AND " in sql or " OR " in sql, sql
            with setting(spark, ANSI, "false"):
                expected = Run(spark, sql.format(t="plain"))
            seen["spared"] += 1
        # Of several errors, the tasks race to report theirs.
        assert actual.answer == expected.answer or (actual.failed and expected.failed), sql
        if not actual.failed and actual.fired - {"Filter"}:
            seen["replayed" if actual.metric("replayedBatches") else "in Sluice"] += 1
    assert seen["in Sluice"] >= queries / 4 and seen["spared"] <= queries / 10, seen
