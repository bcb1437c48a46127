"""Registering datasets, and reading every kind of column."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sluice
import sluice_duckdb
from pairings import TYPES
from pushdown import AWKWARD
from support import partitions
from twins import assert_agrees, beside_its_own, connect

NUMBERS = pa.table({"id": range(300_000)})


def registered(dataset, **config):
    connection = sluice_duckdb.connect(config=config)
    sluice_duckdb.register(connection, "cached", dataset)
    return connection


def one(connection, sql):
    ((value,),) = connection.sql(sql).fetchall()
    return value


def odd_columns():
    numbers = pa.array([1, 1, None, 4] * 2000)
    texts = pa.array(["a", None, "a string that is not inlined", ""] * 2000)
    return pa.table(
        {
            **{f"d{n}": numbers.cast(pa.int8()).cast(pa.decimal128(n, 1)) for n in (4, 9, 18, 19)},
            "d32": numbers.cast(pa.int8()).cast(pa.decimal32(4, 1)),
            "d64": numbers.cast(pa.int8()).cast(pa.decimal64(9, 1)),
            "large": texts.cast(pa.large_string()),
            "views": texts.cast(pa.string_view()),
            "runs": pa.compute.run_end_encode(texts),
            "json": pa.array(["{}", None] * 4000, pa.json_()),
            "uuid": pa.array([b"0123456789abcdef", None] * 4000, pa.uuid()),
            "spans": numbers.cast(pa.duration("ms")).dictionary_encode(),
            "map": pa.array([[("k", 1)], None] * 4000, pa.map_(pa.string(), pa.int8())),
            "pairs": pa.array([[1, 2], None] * 4000, pa.list_(pa.int8(), 2)),
            "constant": ["the same long string in all"] * 8000,
            "absent": pa.nulls(8000, pa.string()),
        }
    )


@pytest.mark.parametrize("table", [AWKWARD, TYPES, odd_columns(), AWKWARD[:0]], ids=len)
def test_columns_have_duckdbs_types_and_values(table):
    connection = connect(table)
    assert connection.table("cached").types == connection.table("t").types
    assert len(assert_agrees(connection, "SELECT COLUMNS(*)::VARCHAR FROM {t}")) == len(table)


def test_dictionaries_and_constants_stay_as_they_are():
    table = pa.table({"kind": ["a", "b", None] * 999, "same": [7] * 2997, "id": range(2997)})
    sql = "SELECT DISTINCT vector_type(COLUMNS(*)) FROM cached"
    kinds = connect(table).sql(sql).fetchall()
    assert kinds == [("DICTIONARY_VECTOR", "CONSTANT_VECTOR", "FLAT_VECTOR")]


def test_strings_may_be_long():
    texts = [str(n) * size for n, size in enumerate([3, 5_000_000, 5, *[900] * 3000])]
    assert_agrees(connect(pa.table({"text": texts})), "SELECT md5(text) FROM {t}")


def test_a_type_that_duckdb_lacks_is_named():
    table = pa.table({"huge": pa.array([Decimal(1)], pa.decimal256(50, 0))})
    with pytest.raises(duckdb.NotImplementedException, match="'huge'"):
        registered(sluice.Cache().cache(table))


@pytest.mark.parametrize("level", ["NONE", "MEMORY_AND_DISK", "DISK_ONLY"])
def test_rows_keep_their_order_on_many_threads(level):
    source = partitions(pa.table({"id": range(1_000_000)}), 7)
    dataset = sluice.Cache(threads=4).persist(
        source, getattr(sluice.StorageLevel, level), schema=NUMBERS.schema
    )
    connection = registered(dataset, threads=4)
    for _ in "building", "built":
        found = connection.sql("FROM cached WHERE id % 3 = 0").to_arrow_table()["id"]
        assert np.array_equal(found, np.arange(0, 1_000_000, 3))
    assert one(connection, "FROM cached LIMIT 1 OFFSET 765432") == 765432


def test_a_source_is_called_one_at_a_time_unless_the_cache_has_threads():
    inside, most = [], []

    def read():
        inside.append(1)
        time.sleep(0.01)
        most.append(len(inside))
        inside.pop()
        return NUMBERS

    dataset = sluice.Cache().persist([read] * 8, sluice.StorageLevel.NONE, schema=NUMBERS.schema)
    connection = registered(dataset, threads=4)
    assert one(connection, "SELECT count(hash(id)) FROM cached") == 8 * len(NUMBERS)
    assert max(most) == 1


def test_a_limit_builds_only_what_it_needs():
    dataset = sluice.Cache().cache(partitions(NUMBERS, 30), schema=NUMBERS.schema)
    assert one(registered(dataset, threads=1), "FROM cached LIMIT 1") == 0
    assert dataset.storage().rows < len(NUMBERS) // 2


def test_a_count_reads_no_column():
    dataset = sluice.Cache().cache(NUMBERS)
    connection = registered(dataset)
    connection.execute("SET sluice_pushdown = false")
    assert one(connection, "SELECT count(*) FROM cached") == len(NUMBERS)
    assert dataset.storage().hits == 0


def test_any_result_is_a_table():
    days = pa.array([0, 1, 0, 2], pa.date32()).dictionary_encode()
    dataset = sluice.Cache().cache(pa.table({"id": range(4), "day": days}))
    groups = dataset.group_by("day").agg(id=sluice.count())
    taken = dataset.take(dataset.select(sluice.row_id()))
    for result in dataset.limit(3), groups, groups.merge([groups.partial()]), taken:
        connection = beside_its_own(result, pa.table(result))
        assert assert_agrees(connection, "SELECT id FROM {t} WHERE day < '1970-01-02' ORDER BY id")
        assert_agrees(connection, "SELECT count(*) FROM {t}")


@pytest.mark.parametrize("name", ['a"; DROP TABLE t; --', "select", "a.b", "Été ?"])
def test_a_name_stays_text(name):
    connection = sluice_duckdb.connect()
    sluice_duckdb.register(connection, name, sluice.Cache().cache(NUMBERS))
    sql = 'SELECT count(*) FROM "' + name.replace('"', '""') + '"'
    assert one(connection, sql) == len(NUMBERS)
    sluice_duckdb.unregister(connection, name)
    with pytest.raises(duckdb.CatalogException):
        connection.sql(sql)


def test_a_name_comes_before_a_variables_and_hides_a_tables():
    cached = NUMBERS[:1]  # noqa: F841
    connection = registered(sluice.Cache().cache(NUMBERS[:2]))
    assert one(connection, "SELECT count(Cached.id) FROM Cached") == 2
    connection.execute("CREATE TABLE own AS FROM cached LIMIT 1")
    sluice_duckdb.register(connection, "OWN", sluice.Cache().cache(NUMBERS[:3]))
    assert one(connection, "SELECT count(*) FROM own") == 3
    assert one(connection.cursor(), "SELECT count(*) FROM own") == 1
    sluice_duckdb.unregister(connection, "own")
    assert one(connection, "SELECT count(*) FROM own") == 1


@pytest.mark.parametrize("how", ["replace", "unregister", "forget"])
def test_a_dataset_lives_as_long_as_its_name(how):
    dataset = sluice.Cache().cache(partitions(NUMBERS), schema=NUMBERS.schema)
    connection, alive = registered(dataset), weakref.ref(dataset)
    del dataset
    gc.collect()
    assert one(connection, "SELECT max(id) FROM cached") == len(NUMBERS) - 1
    if how == "replace":
        sluice_duckdb.register(connection, "CACHED", sluice.Cache().cache(NUMBERS[:2]))
        assert one(connection, "SELECT max(id) FROM cached") == 1
    elif how == "unregister":
        sluice_duckdb.unregister(connection, "cached")
    else:
        del connection
    gc.collect()
    assert alive() is None


def test_a_prepared_statement_sees_a_refresh():
    tables = [NUMBERS[:5]]
    dataset = sluice.Cache().cache([lambda: tables[-1]], schema=NUMBERS.schema)
    connection = registered(dataset)
    dataset.count()
    connection.execute("PREPARE late AS SELECT count(*) FROM cached WHERE id > 10")
    assert connection.execute("EXECUTE late").fetchall() == [(0,)]
    tables.append(NUMBERS[:21])
    dataset.refresh()
    assert connection.execute("EXECUTE late").fetchall() == [(10,)]
    assert connection.execute("SELECT count(*) FROM cached WHERE id > ?", [15]).fetchall() == [(5,)]


def test_a_statement_sees_one_state_of_a_dataset_that_changes():
    dataset = sluice.Cache().cache(NUMBERS[:100])
    connection, stop = registered(dataset, threads=2), threading.Event()

    def roll():
        for start in range(100, len(NUMBERS), 100):
            if stop.is_set():
                break
            dataset.append(NUMBERS[start : start + 100]).drop_before("id", start - 300)

    # DuckDB narrows the keys of this join by their bounds.
    sql = """SELECT count(*), count(a.id), count(b.id), max(a.id) - min(b.id) + 1
             FROM cached AS a FULL JOIN cached AS b USING (id)"""
    writer = threading.Thread(target=roll)
    writer.start()
    try:
        counts = [connection.sql(sql).fetchall()[0] for _ in range(60)]
    finally:
        stop.set()
        writer.join()
    assert all(len(set(each)) == 1 for each in counts)
    assert len(set(counts)) > 1


def test_a_folder_is_read_by_column(tmp_path):
    pq.write_table(AWKWARD, tmp_path / "part.parquet")
    dataset = sluice.Cache().cache(tmp_path)
    connection = beside_its_own(dataset, pq.read_table(tmp_path))
    for _ in "unread", "read":
        assert_agrees(connection, "SELECT kind, sum(j) FROM {t} WHERE id > 9 GROUP BY 1 ORDER BY 1")
    held = {each.name for each in dataset.storage().columns if each.memory_bytes}
    assert held == {"id", "j", "kind"}


def test_a_database_file_keeps_nothing_and_may_be_read_only(tmp_path):
    path = tmp_path / "own.duckdb"
    for read_only in False, True:
        with sluice_duckdb.connect(path, read_only) as connection:
            with pytest.raises(duckdb.CatalogException):
                connection.sql("FROM cached")
            sluice_duckdb.register(connection, "cached", sluice.Cache().cache(NUMBERS))
            assert one(connection, "SELECT count(*) FROM cached") == len(NUMBERS)


def test_a_database_may_be_opened_twice(tmp_path):
    first, second = (sluice_duckdb.connect(tmp_path / "own.duckdb") for _ in "ab")
    for connection in first, second, first.cursor():
        sluice_duckdb.register(connection, "cached", sluice.Cache().cache(NUMBERS))
        assert one(connection, "SELECT count(*) FROM cached") == len(NUMBERS)


def test_no_other_unsigned_extension_is_allowed():
    assert not one(sluice_duckdb.connect(), "SELECT current_setting('allow_unsigned_extensions')")


def test_a_database_may_be_locked_down():
    locks = {"lock_configuration": True, "enable_external_access": False}
    connection = registered(sluice.Cache().cache(NUMBERS), **locks)
    assert one(connection, "SELECT count(*) FROM cached") == len(NUMBERS)
    with pytest.raises(duckdb.PermissionException):
        connection.sql(f"FROM read_text('{__file__}')").fetchall()
    with pytest.raises(duckdb.InvalidInputException, match="locked"):
        connection.execute("SET threads = 1")


def test_mistakes_are_named():
    with pytest.raises(sluice.errors.InvalidError, match=r"sluice_duckdb\.connect"):
        sluice_duckdb.register(duckdb.connect(), "cached", sluice.Cache().cache(NUMBERS))
    with pytest.raises(TypeError, match="not Table"):
        registered(NUMBERS)
    for call in "sluice_scan(1)", "sluice_scan(NULL)", "sluice_query()":
        with pytest.raises(duckdb.BinderException, match="sluice_"):
            sluice_duckdb.connect().sql(f"FROM {call}")


@pytest.mark.parametrize("sql", ["SELECT sum(id) FROM cached", "FROM cached"])
def test_a_failure_of_the_source_reaches_the_caller(sql):
    def fail():
        raise OSError("the file has gone")

    connection = registered(sluice.Cache().cache([lambda: NUMBERS, fail], schema=NUMBERS.schema))
    with pytest.raises(duckdb.Error, match="the file has gone"):
        connection.sql(sql).fetchall()
    assert one(connection, "SELECT 1") == 1


@pytest.mark.parametrize("level", ["NONE", "MEMORY_ONLY"])
@pytest.mark.parametrize("how", ["interrupt", "Ctrl-C"])
def test_a_query_can_be_stopped(how, level):
    calls = []

    def read():
        calls.append(1)
        if len(calls) == 2:
            stop = {"interrupt": connection.interrupt, "Ctrl-C": press_ctrl_c}[how]
            threading.Timer(0.05, stop).start()
        return NUMBERS

    def press_ctrl_c():
        os.kill(os.getpid(), signal.SIGINT)

    level = getattr(sluice.StorageLevel, level)
    dataset = sluice.Cache().persist([read] * 20_000, level, schema=NUMBERS.schema)
    # When DuckDB itself sees a Ctrl-C, it waits for the tasks of its other threads.
    connection = registered(dataset, threads=1 if how == "Ctrl-C" else 3)
    with pytest.raises(KeyboardInterrupt if how == "Ctrl-C" else duckdb.InterruptException):
        connection.sql("SELECT sum(id) FROM cached").fetchall()
    assert len(calls) < 20_000
    assert one(connection, "SELECT 1") == 1


def test_python_exits_with_a_result_half_read():
    program = """if True:
        import pyarrow as pa, sluice, sluice_duckdb
        table = pa.table({"id": range(100_000)})
        connection = sluice_duckdb.connect(config={"threads": 4})
        dataset = sluice.Cache(threads=4).cache([lambda: table] * 9999, schema=table.schema)
        sluice_duckdb.register(connection, "t", dataset)
        print(connection.execute("FROM t").fetchone())"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"(0,)\n", b"")
