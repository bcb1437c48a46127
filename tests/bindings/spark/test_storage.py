"""Batches in the block manager, and native memory over the life of a task."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import (
    Rows,
    builder_of,
    cached,
    fingerprint,
    native_bytes,
    scan_of,
    storage_of,
    wait_for,
)
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

# Spark 3.5 does not translate the error of raise_error.
FAILURE = (PySparkException, Py4JJavaError)


def batches_of(frame):
    return list(builder_of(frame).cachedColumnBuffers().toJavaRDD().collect())


def test_the_block_manager_sees_the_compressed_size_and_the_planner_the_decoded(spark):
    rows = 500_000
    frame = spark.range(0, rows, 1, 2).selectExpr("pmod(xxhash64(id), 4096) AS twelve_bits")
    with cached(frame):
        held = sum(len(page) for batch in batches_of(frame) for page in batch.pages())
        assert rows * 1.5 < held < storage_of(frame).memSize() < held * 1.02 < rows * 1.7
        assert scan_of(frame).relation().computeStats().sizeInBytes() == rows * 8


@pytest.mark.parametrize("through_parquet", [False, True])
def test_large_values_make_short_batches(spark, tmp_path, through_parquet):
    text = "repeat(sha1(string(id)), IF(id = 300, 500000, 2000)) AS text"
    frame = spark.range(0, 400, 1, 1).selectExpr("id", text)
    if through_parquet:
        frame.write.parquet(str(tmp_path / "t"))
        frame = spark.read.parquet(str(tmp_path / "t"))
    expected = fingerprint(frame)
    with cached(frame):
        assert fingerprint(frame) == expected
        assert len(batches_of(frame)) >= 3


def test_tables_without_rows_or_without_columns(spark):
    frame = spark.range(0, 100, 1, 3)
    with cached(frame.where("id > 90")):
        assert frame.where("id > 90").count() == 9
    with cached(frame.select()):
        assert frame.select().count() == 100
    assert frame.where("id < 0").cache().collect() == []


def test_a_wide_table_comes_back(spark):
    frame = spark.range(0, 100, 1, 1).selectExpr(*(f"id + {n} AS c{n}" for n in range(600)))
    expected = Rows(frame)
    with cached(frame):
        assert Rows(frame) == expected


@pytest.mark.smoke
def test_damage_is_an_exception_and_spares_the_other_columns(spark, local_directory):
    frame = spark.range(0, 50_000, 1, 1).selectExpr("id", "xxhash64(id) AS noise")
    expected = fingerprint(frame.select("id"))
    with cached(frame, "DISK_ONLY"):
        (file,) = local_directory.rglob(f"rdd_{storage_of(frame).id()}_0")
        damaged = bytearray(file.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        file.write_bytes(damaged)

        with pytest.raises(Py4JJavaError, match=r'Sluice: column "1".*checksum'):
            Rows(frame)
        assert fingerprint(frame.select("id")) == expected


def test_a_failed_build_frees_its_memory(spark):
    frame = spark.range(0, 100_000, 1, 1).selectExpr("IF(id < 70000, id, raise_error('lost'))")
    with pytest.raises(FAILURE, match="lost"):
        frame.cache().count()
    assert native_bytes(spark) == 0


@pytest.mark.smoke
def test_a_scan_that_fails_or_stops_early_frees_its_memory(spark):
    frame = spark.range(0, 200_000, 1, 1)
    with cached(frame):
        with pytest.raises(FAILURE, match="lost"):
            frame.where("id > 5").selectExpr("assert_true(id < 99, 'lost')").collect()
        assert native_bytes(spark) == 0
        assert frame.where("id > 5").first().id == 6
        assert native_bytes(spark) == 0
        assert frame.count() == 200_000


def test_a_cancelled_task_frees_its_memory(spark):
    endless = spark.range(0, 10**15, 1, 2).cache()
    with ThreadPoolExecutor() as thread:
        job = thread.submit(endless.count)
        try:
            wait_for(lambda: native_bytes(spark) > 0)
        finally:
            spark.sparkContext.cancelAllJobs()
        assert "cancelled" in str(job.exception())
    wait_for(lambda: native_bytes(spark) == 0)
