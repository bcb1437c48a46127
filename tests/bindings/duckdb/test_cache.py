"""A SQL query as a dataset with lineage."""

import gc
import weakref

import duckdb
import pyarrow as pa
import pytest

import sluice
import sluice_duckdb
from sluice.errors import InvalidError, SourceChangedError, SourceError


@pytest.fixture
def connection():
    connection = sluice_duckdb.connect(config={"threads": 4})
    connection.execute("CREATE TABLE t AS SELECT range AS id FROM range(500000)")
    return connection


def cached(connection, sql, **options):
    return sluice_duckdb.cache(sluice.Cache(), connection, sql, **options)


def test_it_is_lazy_and_leaves_the_connection_free(connection):
    dataset = cached(connection, "SELECT id, 'é;' FROM t WHERE id % 2 = 0; -- the even ones")
    assert dataset.storage().rows == 0
    own = connection.execute("FROM t")
    arrays = pa.RecordBatchReader.from_stream(dataset)
    first = arrays.read_next_batch()
    assert first[1][0].as_py() == "é;"
    assert own.fetchone() == (0,)
    assert len(own.fetchall()) == 499_999
    assert connection.sql("SELECT count(*) FROM t").fetchall() == [(500_000,)]
    assert len(first) + len(arrays.read_all()) == 250_000


@pytest.mark.parametrize(
    "sql",
    [
        "FROM t",
        "FROM t ORDER BY id DESC",
        "SELECT hash(id) % 300000 AS k, count(*) FROM t GROUP BY k",
        "SELECT a.id, b.id FROM t AS a FULL JOIN t AS b ON a.id = b.id * 3",
    ],
)
def test_lost_rows_are_computed_again(connection, sql):
    cache = sluice.Cache()
    dataset = sluice_duckdb.cache(cache, connection, sql, level=sluice.StorageLevel.MEMORY_ONLY)
    first = pa.table(dataset)
    assert len(first) == len(connection.sql(sql))
    for _ in range(2):
        assert cache.shrink(1 << 40)
        assert pa.table(dataset).equals(first)


def test_an_order_that_is_certain_is_kept(connection):
    assert pa.table(cached(connection, "SELECT -id FROM t").limit(2))[0].to_pylist() == [0, -1]


def test_a_changed_table_is_noticed_until_a_refresh(connection):
    cache = sluice.Cache()
    dataset = sluice_duckdb.cache(
        cache, connection, "FROM t", level=sluice.StorageLevel.MEMORY_ONLY
    )
    dataset.count()
    connection.execute("UPDATE t SET id = -1 WHERE id = 3")
    cache.shrink(1 << 40)
    with pytest.raises(SourceChangedError):
        dataset.filter(sluice.col("id") % 2 == 0).count()
    assert dataset.refresh().filter(sluice.col("id") < 0).count() == 1


@pytest.mark.parametrize("is_a_table", [True, False])
def test_it_can_take_the_name_of_what_it_reads(connection, is_a_table):
    if not is_a_table:
        dataset = sluice.Cache().cache(connection.table("t").to_arrow_table())
        sluice_duckdb.register(connection.execute("DROP TABLE t"), "t", dataset)
    for divisor in 2, 3, 5:
        dataset = cached(connection, f"FROM t WHERE id % {divisor} = 0")
        sluice_duckdb.register(connection, "t", dataset)
    assert connection.sql("SELECT count(*) FROM t").fetchall() == [(16_667,)]


def test_it_has_the_connections_settings(connection):
    connection.execute("""CREATE SCHEMA other; CREATE TABLE other.t AS SELECT 7 AS id; USE other;
                          SET TimeZone = 'Asia/Tokyo'; SET VARIABLE step = [2.5];
                          SET VARIABLE absent = NULL""")
    sql = "SELECT id, hour(to_timestamp(0)) AS h, getvariable('step')[1] AS step FROM t"
    expected, dataset = connection.sql(sql).to_arrow_table(), cached(connection, sql)
    connection.execute("USE main; SET TimeZone = 'UTC'")
    assert pa.table(dataset).equals(expected)
    assert expected.to_pylist() == [{"id": 7, "h": 9, "step": 2.5}]


@pytest.mark.parametrize("hiding", ["TABLE T AS SELECT 1 AS id", "MACRO M(x) AS x + 2"])
def test_what_a_cursor_would_mistake_is_refused(connection, hiding):
    connection.execute(f"CREATE MACRO m(x) AS x; CREATE VIEW v AS FROM t; CREATE TEMP {hiding}")
    with pytest.raises(InvalidError, match=r"temporary '[TM]' hides"):
        cached(connection, "SELECT m(id) FROM v")


def test_what_a_cursor_cannot_see_is_not_found(connection):
    connection.execute("CREATE TEMPORARY TABLE own AS SELECT 1")
    for name in "own", "rows":
        with pytest.raises(duckdb.CatalogException, match=name):
            cached(connection, f"FROM {name}")


def test_a_scan_is_sorted_if_duckdb_need_not_keep_its_order(connection):
    connection.execute("SET preserve_insertion_order = false")
    assert pa.table(cached(connection, "SELECT -id FROM t").limit(1))[0].to_pylist() == [-499_999]


@pytest.mark.parametrize("sql", ["DELETE FROM t", "DROP TABLE t; SELECT 1", ""])
def test_only_a_select_is_cached(connection, sql):
    with pytest.raises(InvalidError, match="one SELECT"):
        cached(connection, sql)
    assert len(connection.table("t")) == 500_000


def test_a_failure_or_a_closed_connection_is_the_sources(connection):
    with pytest.raises(SourceError, match="no more"):
        cached(connection, "SELECT if(id = 400000, error('no more'), id) FROM t").count()
    built, unbuilt = (cached(connection, "FROM t") for _ in "ab")
    built.count()
    connection.close()
    assert built.filter(sluice.col("id") > 9).count() == 499_990
    with pytest.raises(SourceError, match="closed"):
        unbuilt.count()


def test_a_connection_and_its_datasets_are_freed_together():
    connection = sluice_duckdb.connect()
    dataset = cached(connection, "FROM range(9)")
    sluice_duckdb.register(connection, "t", dataset)
    assert len(connection.table("t")) == 9
    alive = weakref.ref(dataset)
    del connection, dataset
    gc.collect()
    assert alive() is None
