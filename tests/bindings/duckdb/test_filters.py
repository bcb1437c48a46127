"""Filters keep the same rows of a dataset as of DuckDB's own table, and Sluice does the work."""

import random

import duckdb
import pyarrow as pa
import pytest

import sluice
from pairings import TYPES, column
from pushdown import AWKWARD, ROWS, ascending
from twins import assert_agrees, beside_its_own, connect, in_duckdb, rows_read

PUSHED = [
    "i = 1",
    "i != 9007199254740992",
    "1 >= i",
    "i IS NULL",
    "i IS NOT NULL",
    "i IN (-1, 2, 9223372036854775807)",
    "i NOT IN (-1, 2)",
    "j BETWEEN 1 AND 2",
    "j = 0 OR j > 2",
    "j = 0 OR text = 'a'",
    "small >= 0",
    "big > 9223372036854775808",
    "x < 1",
    "x = 0",
    "x IN (0.1, 2)",
    "single <= 0.1::FLOAT",
    "price > 1",
    "price IN (0.05, 1.01)",
    "flag = true",
    "text > 'ab'",
    "text = 'it''s\n'",
    "text IN ('', 'é')",
    "kind = 'v'",
    "kind IN ('u', 'w')",
    r"blob > '\x00'::BLOB",
    "day < DATE '2020-06-02'",
    "clock >= TIME '12:00'",
    "moment > TIMESTAMP_MS '2020-06-01 12:00'",
    "zoned = TIMESTAMPTZ '2020-06-01 12:00+00'",
    "x > 1",
    "x != 2",
    "x = 'NaN'",
    "x < 'Infinity'",
    "x IN (0, 2, 7)",
    "i < j",
    "i IN (1, NULL)",
    "i IS DISTINCT FROM 1",
    "j % 2 = 0",
    "j + id > 2000",
    "price < 1.005",
    "price * 2 < j",
    "flag",
    "text LIKE 'a%'",
    "text LIKE '%r t%'",
    "text NOT LIKE '_b'",
    r"text NOT LIKE 'a\_' AND j = 1",
    "substring(text, 2, 1) = 'b'",
    "length(text) = 1 AND strlen(text) = 2",
    "CASE WHEN flag THEN j ELSE coalesce(small, 2) END > 1",
    "day < DATE '2020-06-02' AND month(day) = 12",
    "moment >= TIMESTAMP '2020-06-01 12:00:00.000001'",
    "fine = TIMESTAMP_NS '2020-06-01 12:00:00.000000001'",
]

KEPT = [
    "text COLLATE NOCASE = 'A'",
    "upper(text) = 'AB'",
    "hour(zoned) > -1",
    "x::VARCHAR = '2.0'",
    "TRY_CAST(i AS INTEGER) > 0",
    "point.y = 1",
    "point.y IS NULL OR j = 1",
    "tags IS NULL",
    "tags = [1, 2]",
]


@pytest.fixture(scope="module")
def connection():
    return connect(AWKWARD)


@pytest.fixture(scope="module")
def types():
    infinite = column([-(2**63) + 1, 0, 2**63 - 1], pa.timestamp("us"))
    return connect(TYPES.append_column("infinite", infinite))


def ids(connection, predicate):
    return assert_agrees(connection, f"SELECT id FROM {{t}} WHERE {predicate} ORDER BY id")


@pytest.mark.parametrize("predicate", PUSHED)
def test_sluice_evaluates(connection, predicate):
    sql = f"SELECT id FROM {{t}} WHERE {predicate}"
    assert 0 < len(ids(connection, predicate)) == rows_read(connection, sql) < ROWS
    assert not in_duckdb(connection, sql)
    ids(connection, f"NOT ({predicate})")


@pytest.mark.parametrize("predicate", KEPT)
def test_what_sluice_would_mean_otherwise_stays_in_duckdb(connection, predicate):
    assert 0 < len(ids(connection, predicate)) < ROWS
    assert in_duckdb(connection, f"SELECT id FROM {{t}} WHERE {predicate}") & {"Filters", "FILTER"}
    ids(connection, f"NOT ({predicate})")


def test_a_conjunction_is_shared(connection):
    predicate = "id < 100 AND point.y + j > 0"
    assert len(ids(connection, predicate)) < 100
    assert rows_read(connection, f"SELECT id FROM {{t}} WHERE {predicate}") == 100


def test_a_default_collation_is_followed():
    connection = connect(AWKWARD)
    connection.execute("SET default_collation = 'nocase'")
    assert ids(connection, "text = 'AB' OR text LIKE 'A %' OR text IN ('É', 'B')")
    assert_agrees(connection, "SELECT text, min(kind) FROM {t} GROUP BY 1 ORDER BY 1 LIMIT 4")


def test_a_filter_that_can_fail_stays_behind_its_guard(connection):
    assert ids(connection, "i::VARCHAR IN ('1', '2') AND i * (j + 2) > 0")


def test_pushdown_can_be_switched_off():
    connection = connect(AWKWARD)
    connection.execute("SET sluice_pushdown = false")
    sql = "SELECT j, count(*) FROM {t} WHERE id < 100 GROUP BY j ORDER BY j"
    assert assert_agrees(connection, sql)
    assert in_duckdb(connection, sql) >= {"Filters", "PERFECT_HASH_GROUP_BY"}


@pytest.mark.parametrize("seed", range(40))
def test_random_combinations(connection, seed):
    rng = random.Random(seed)

    def draw(depth):
        if depth == 0:
            return f"({rng.choice(PUSHED + KEPT)})"
        both = rng.choice([" AND ", " OR "]).join([draw(depth - 1), draw(depth - 1)])
        return f"(NOT ({both}))" if rng.random() < 0.3 else f"({both})"

    ids(connection, draw(rng.randint(1, 3)))


@pytest.mark.parametrize("terms", [50, 600])
def test_a_long_chain(connection, terms):
    ids(connection, " OR ".join(f"(id = {3 * n} AND j < {n % 4})" for n in range(terms)))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT COLUMNS(*)::VARCHAR FROM {t}",
        "SELECT count(*) FROM {t}",
        "SELECT count(*) FROM {t} WHERE j = 1",
        "SELECT count(*) FROM {t} WHERE point.y = 7",
        "SELECT text, id, text FROM {t} WHERE j > 1 LIMIT 10",
        "SELECT id FROM {t} ORDER BY id DESC LIMIT 3",
        "SELECT x + 0, sum(price), count(*) FROM {t} GROUP BY ALL ORDER BY ALL",
        "SELECT count(*) FROM {t} WHERE i NOT IN (SELECT j FROM {t} WHERE id < 3)",
        *(
            f"""SELECT id FROM (SELECT id, {key} FROM {{t}} WHERE id < 40)
                {how} JOIN (SELECT {key} FROM {{t}} WHERE text = 'ab' AND id < 99) USING ({key})
                ORDER BY id"""
            for how in ["INNER", "LEFT", "FULL", "SEMI", "ANTI"]
            for key in ["x", "day"]
        ),
    ],
)
def test_whole_queries(connection, sql):
    assert assert_agrees(connection, sql)


@pytest.mark.parametrize("predicate", ["number < 9", "day < '1970-01-10'", "name < '000009'"])
def test_a_filter_under_a_join_reads_two_columns_of_one_batch(predicate):
    dataset = sluice.Cache().cache(ascending(batches=3))
    dataset.count()
    connection = beside_its_own(dataset, pa.table({"unused": [0]}))
    sql = f"SELECT wanted FROM cached JOIN range(8, 11) ON wanted = range WHERE {predicate}"
    assert connection.sql(sql).fetchall() == [(8,)]
    assert dataset.storage().hits == 2


def test_a_name_is_never_taken_for_a_function_or_a_path():
    connection = connect(pa.table({"id": [1, 2], "equal": [1, 2], "a.b\n": [1, 2]}))
    assert ids(connection, 'equal = 2 AND "a.b\n" > 1') == [(2,)]


@pytest.mark.parametrize(
    "names", [["a", "a"], ["a", "A", "a_1", "a"], ["a_1", "a", "a"], ["", "b", "", "v0"]], ids=repr
)
def test_columns_that_share_a_name_get_duckdbs_names(names):
    connection = connect(pa.table([[n, n + 1, 9] for n in range(len(names))], names))
    assert connection.table("cached").columns == connection.table("t").columns
    for n, name in enumerate(connection.table("t").columns):
        assert len(assert_agrees(connection, f"FROM {{t}} WHERE {name} > {n}")) == 2
        assert assert_agrees(connection, f"SELECT {name} FROM {{t}} WHERE {name} = {n}") == [(n,)]


@pytest.mark.parametrize(
    "predicate",
    [
        "paris < '9999-12-31 23:59:59+00'",
        "new_york >= '0001-01-01 00:00:00+00'",
        "new_york IN ('0001-01-01 00:00:00+00', '10000-01-01 00:00:00+00')",
        "at_us < '0001-01-01'",
        "at_s >= '10000-01-01'",
        "day > '0044-03-15 (BC)'",
        "day < '5000000-01-01'",
        "day = 'infinity'",
        "infinite > '-infinity'",
        "clock_us < '24:00:00'",
        "span_s < INTERVAL 300000 YEARS",
    ],
)
def test_a_constant_need_not_fit_pythons_types(types, predicate):
    assert 0 < len(ids(types, predicate)) < len(TYPES)
    ids(types, f"NOT ({predicate})")


@pytest.mark.parametrize(
    "predicate", ["rank < 'b'", "rank >= 'bb'", "rank BETWEEN 'a' AND 'b'", "level > 1"]
)
def test_an_ordered_dictionary_is_compared_by_value(types, predicate):
    assert ids(types, predicate)


@pytest.mark.parametrize("name", [*TYPES.column_names, "infinite"])
def test_each_type_meets_its_own_values_and_those_of_others(types, name):
    rng = random.Random(name)
    first = types.sql("SELECT COLUMNS(*)::VARCHAR FROM t LIMIT 8").to_arrow_table()
    kinds = dict(zip(first.column_names, types.table("t").types, strict=True))
    compared = 0
    for other in [name] * 6 + rng.sample(first.column_names, 4):
        text = rng.choice(first[other].to_pylist())
        constant = "NULL" if text is None else f"$${text}$$::{kinds[other]}"
        test = rng.choice(["= {}", "!= {}", "< {}", "<= {}", "> {}", ">= {}", "IN ({0}, {0})"])
        predicate = f'"{name}" {test.format(constant)}'
        try:
            types.sql(f"SELECT id FROM t WHERE {predicate}").fetchall()
        except duckdb.Error:
            continue
        ids(types, predicate)
        compared += 1
    assert compared >= 6


def test_an_infinite_time_has_no_year(types):
    for name in "day", "infinite":
        assert ids(types, f"year({name}) IS NULL AND {name} IS NOT NULL")
