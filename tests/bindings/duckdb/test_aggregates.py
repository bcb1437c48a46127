"""Aggregates and top-k run in Sluice wherever the answer is DuckDB's."""

import duckdb
import pyarrow as pa
import pytest

from pushdown import AWKWARD
from twins import assert_agrees, connect, in_duckdb, operators, rows_read


@pytest.fixture(scope="module")
def connection():
    return connect(AWKWARD)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*), count(x), sum(i), sum(big), sum(price), avg(j) FROM {t}",
        "SELECT min(text), max(blob), min(day), max(zoned), min(flag), max(price) FROM {t}",
        "SELECT count(*), sum(j), min(text) FROM {t} WHERE id % 7 = 9 OR text = 'ba'",
        "SELECT j, kind, sum(price * (1 - price)) FROM {t} WHERE id > 5 GROUP BY ALL ORDER BY ALL",
        "SELECT j, count(DISTINCT x), count(DISTINCT text), sum(j) FROM {t} GROUP BY 1 ORDER BY 1",
        "SELECT sum(j) FILTER (flag), count(*) FILTER (text > 'a') FROM {t}",
        "SELECT sum(j) FROM {t} WHERE id IN (1, 5, 9, 20, 21, 77, 300, 2999)",
        "SELECT j, median(id), arg_min(text, id), arg_max(day, id) FROM {t} GROUP BY j ORDER BY j",
        "SELECT year(day), date_trunc('month', day), count(*) FROM {t} GROUP BY ALL ORDER BY ALL",
        "SELECT small + 0, 1, count(*) FROM {t} WHERE j = 1 GROUP BY ALL ORDER BY ALL",
        "SELECT text, sum(id) AS s FROM {t} GROUP BY text HAVING s > 562400 ORDER BY ALL",
        "SELECT max(n) FROM (SELECT text, j, count(*) AS n FROM {t} GROUP BY ALL)",
        "SELECT DISTINCT j, text FROM {t} ORDER BY ALL",
    ],
)
def test_sluice_aggregates(connection, sql):
    assert len(assert_agrees(connection, sql)) == rows_read(connection, sql)
    assert in_duckdb(connection, sql) <= {"ORDER_BY"}


@pytest.mark.parametrize(
    "sql",
    [
        "FROM {t} WHERE j > 0 ORDER BY text DESC, id LIMIT 7",
        "SELECT id, upper(text), tags FROM {t} ORDER BY x NULLS FIRST, id DESC LIMIT 4 OFFSET 3",
        "SELECT id FROM {t} ORDER BY price * j DESC, id LIMIT 7",
        "SELECT 1 FROM {t} ORDER BY id LIMIT 7",
        "SELECT id // 9 AS k, sum(j) AS n FROM {t} GROUP BY k ORDER BY n DESC, k DESC LIMIT 7",
    ],
)
def test_sluice_keeps_the_top_rows(connection, sql):
    assert assert_agrees(
        connection, sql.replace("FROM {t} WHERE", "SELECT * EXCLUDE zoned FROM {t} WHERE")
    )
    assert rows_read(connection, sql) == 7


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(x) FROM {t} WHERE x = 0 AND signbit(x)",
        "SELECT x, count(*) FROM {t} WHERE id % 10 = 2 GROUP BY x",
        "SELECT j, count(*) FROM {t} GROUP BY ROLLUP (j) ORDER BY ALL",
        "SELECT tags, count(*) FROM {t} GROUP BY 1 ORDER BY 1",
        "SELECT text COLLATE NOACCENT, count(*) FROM {t} GROUP BY 1 ORDER BY 1",
        "SELECT date_trunc('day', zoned)::VARCHAR, count(*) FROM {t} GROUP BY 1 ORDER BY 1",
        "SELECT min(j, 3), sum(DISTINCT price), string_agg(kind ORDER BY id) FROM {t}",
        "SELECT count(*) FROM {t} WHERE random() >= 0 * j",
    ],
)
def test_what_sluice_would_mean_otherwise_stays_in_duckdb(connection, sql):
    assert assert_agrees(connection, sql)
    assert any("GROUP" in each for each in in_duckdb(connection, sql))


@pytest.mark.parametrize("total", ["sum(i * j)", "max(small * small)", "min(i::INTEGER)"])
def test_an_overflow_is_an_error_as_in_duckdb(connection, total):
    sql = f"SELECT {total} FROM {{t}}"
    assert not in_duckdb(connection, sql)
    for table in "t", "cached":
        with pytest.raises(duckdb.DataError):
            connection.sql(sql.format(t=table)).fetchall()


def test_an_ordered_dictionary_is_ordered_by_value():
    rank = pa.DictionaryArray.from_arrays([0, 1, 2, 1], ["low", "middle", "high"], ordered=True)
    connection = connect(pa.table({"rank": rank}))
    assert assert_agrees(connection, "SELECT min(rank) FROM {t}") == [("high",)]
    assert_agrees(connection, "SELECT rank, count(*) FROM {t} GROUP BY 1 ORDER BY 1 LIMIT 1")
    assert_agrees(connection, "SELECT coalesce(rank, 'x') FROM {t} ORDER BY 1 LIMIT 1")


def test_groups_that_may_not_fit_are_left_for_duckdb_to_spill():
    connection = connect(pa.table({"id": range(1_000_000)}))
    sql = "SELECT id, count(*) FROM {t} GROUP BY id"
    assert not in_duckdb(connection, sql)
    connection.execute("SET memory_limit = '100MB'")
    assert in_duckdb(connection, sql) == {"HASH_GROUP_BY"}


def test_a_filter_on_keys_comes_before_the_groups(connection):
    sql = "FROM (SELECT j, count(DISTINCT i) AS n FROM {t} GROUP BY j) WHERE j = 2 AND n > 1"
    assert assert_agrees(connection, sql)
    shown = operators(connection, sql)[-1]["extra_info"]
    assert shown["Sluice Filters"] == "(j = 2)"
    assert "count" in shown["Sluice Then Filters"]


def test_explain_shows_what_was_pushed(connection):
    sql = "SELECT kind, sum(j) AS n FROM {t} WHERE id > 5 GROUP BY kind ORDER BY n DESC LIMIT 2"
    shown = operators(connection, sql)[-1]["extra_info"]
    assert shown["Sluice Filters"] == "(id > 5)"
    assert shown["Sluice Groups"] == "kind"
    assert "(j)" in shown["Sluice Aggregates"]
    assert shown["Sluice Then Top"] == "2"


@pytest.mark.parametrize(
    "sql",
    [
        "WITH g AS (SELECT j, count(DISTINCT i) AS n FROM {t} GROUP BY j) "
        "FROM g AS a JOIN g AS b USING (j) ORDER BY ALL",
        "WITH g AS NOT MATERIALIZED (SELECT j, count(DISTINCT i) AS n FROM {t} GROUP BY j) "
        "FROM g WHERE j > 1 UNION ALL SELECT n, j FROM g ORDER BY ALL",
        "SELECT id FROM {t} AS a WHERE id < 50 "
        "AND j < (SELECT count(DISTINCT i) FROM {t} WHERE kind = a.kind) ORDER BY id",
        "SELECT k, (SELECT n + range FROM range(1) WHERE range <= k) FROM "
        "(SELECT j AS k, count(DISTINCT i) AS n FROM {t} GROUP BY j) ORDER BY ALL",
        "WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION SELECT n + m FROM r, "
        "(SELECT max(j) AS m FROM {t}) WHERE n < 9) FROM r ORDER BY n",
        "SELECT j, [n * 2 FOR n IN range(j)] FROM {t} GROUP BY j ORDER BY j",
        "SELECT count(DISTINCT j) FROM {t} WHERE len(list_filter(tags, lambda n: n > 1)) > 0",
        "SELECT j, n FROM (SELECT j, count(DISTINCT id) AS n, sum(i * 4) FROM {t} GROUP BY j) "
        "ORDER BY j",
        "FROM (SELECT i, count(DISTINCT id), sum(i * 4) FROM {t} GROUP BY i) WHERE i = 1",
        "SELECT j, n, rank() OVER (ORDER BY j) FROM (SELECT j, count(*) AS n FROM {t} GROUP BY j) "
        "ORDER BY ALL",
    ],
)
def test_a_result_can_stand_anywhere_in_a_plan(connection, sql):
    assert assert_agrees(connection, sql)


def test_projections_that_double_an_expression_are_planned_quickly(connection):
    sql = "SELECT j::DOUBLE AS v FROM {t}"
    for _ in range(40):
        sql = f"SELECT v + v AS v FROM ({sql})"
    assert assert_agrees(connection, f"SELECT count(DISTINCT v) FROM ({sql})") == [(4,)]
