"""The filters that joins and top-k make as they run reach Sluice, and lose no row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import sluice
from twins import assert_agrees, beside_its_own, connect, in_duckdb, operators, rows_read

ROWS = 200_000


@pytest.fixture(scope="module")
def connection():
    random = np.random.default_rng(1)
    number = pa.array(random.integers(-10_000, 10_000, ROWS), mask=random.random(ROWS) < 0.01)
    columns = {
        "id": np.arange(ROWS),
        "close": number,
        "short": number.cast(pa.int16()),
        "spread": pc.multiply(number, 7_919_000_000_003),
        "unsigned": pc.add(number, 10_000).cast(pa.uint32()),
        "day": number.cast(pa.int32()).view(pa.date32()),
        "zoned": number.view(pa.timestamp("us", "Asia/Tokyo")),
        "real": pc.divide(number, 7.0),
        "text": pc.binary_join_element_wise("a key of some length ", number.cast(pa.string()), ""),
        "price": number.cast(pa.int16()).cast(pa.decimal128(9, 2)),
    }
    return connect(pa.table(columns))


KEYS = ["id", "close", "short", "spread", "unsigned", "day", "zoned", "real", "text"]


def join(key, keys, how="JOIN", test="="):
    other = f"(SELECT DISTINCT {key} AS k FROM t WHERE id % {ROWS // keys} = 7)"
    return f"SELECT count(*), sum(id) FROM {{t}} {how} {other} ON {key} {test} k"


@pytest.mark.parametrize("keys", [1, 10, 1000])
@pytest.mark.parametrize("key", KEYS)
def test_few_rows_but_a_joins_own_leave_sluice(connection, key, keys):
    connection.execute(f"CREATE OR REPLACE TABLE keys AS SELECT {key} AS k FROM t LIMIT {keys}")
    sql = f"SELECT count(*), sum(id) FROM {{t}} JOIN keys ON {key} = k"
    ((matches, _),) = assert_agrees(connection, sql)
    if (key, keys) != ("text", 1000):  # of those, DuckDB tells only the first four bytes
        assert 0 < rows_read(connection, sql) <= 2 * matches + ROWS // 100


@pytest.mark.parametrize("key", [*KEYS, "price"])
def test_every_kind_of_join_keeps_its_rows(connection, key):
    for how in "JOIN", "LEFT JOIN", "RIGHT JOIN", "SEMI JOIN", "ANTI JOIN":
        assert_agrees(connection, join(key, 2000, how))
    assert_agrees(connection, join(key, 2000, test="IS NOT DISTINCT FROM"))
    assert_agrees(connection, join(key, 3, test="<"))


def test_a_joins_keys_reach_an_aggregate_below_it(connection):
    connection.execute("CREATE OR REPLACE TABLE keys AS SELECT close AS k FROM t LIMIT 200")
    groups = "SELECT close, sum(id) AS total FROM {t} GROUP BY close"
    sql = f"SELECT k, total FROM ({groups}) JOIN keys ON close = k ORDER BY ALL"
    assert len(assert_agrees(connection, sql)) > 150
    assert "HASH_GROUP_BY" not in in_duckdb(connection, sql)
    assert rows_read(connection, sql) <= 200


def test_a_joins_keys_skip_batches():
    table = pa.table({"id": range(0, 40 * 65_536, 5)})
    dataset = sluice.Cache().cache(table)
    connection = beside_its_own(dataset, table)
    connection.execute("CREATE TABLE keys AS SELECT 400000 + range * 35 AS k FROM range(999)")
    assert assert_agrees(connection, "SELECT count(*) FROM {t} JOIN keys ON id = k") == [(999,)]
    assert dataset.storage().hits == 1


@pytest.mark.parametrize("order", ["", "DESC", "NULLS FIRST"])
@pytest.mark.parametrize("key", [*KEYS, "price"])
def test_a_top_k_that_stays_in_duckdb_raises_its_bar(connection, key, order):
    sql = f"SELECT id FROM {{t}} WHERE hash(id) > 9 ORDER BY {key} {order}, id LIMIT 5"
    assert_agrees(connection, sql)
    if order != "NULLS FIRST" and (key, order) != ("id", "DESC"):
        assert rows_read(connection, sql) < ROWS * 3 // 4


def test_the_planner_knows_the_sizes_before_the_first_build():
    connection = beside_its_own(
        sluice.Cache().cache(pa.table({"id": range(9999)})), pa.table([[1]], ["a"])
    )
    found = operators(connection, "FROM {t} JOIN range(100) ON id = range")
    (scan,) = (each for each in found if "SLUICE" in each["name"])
    assert scan["extra_info"]["Estimated Cardinality"] == "9999"
