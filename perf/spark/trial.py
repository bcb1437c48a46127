"""One serializer, measured in a JVM of its own."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from peers.timing import Timing
from pyspark.sql import DataFrame, SparkSession

# Spark reads a cache only through a DataFrame that is planned after it, so each run makes its own.
CHECKSUM = "SELECT count(*), sum(xxhash64(*) >> 24) FROM lineitem"
Q6 = """SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE l_shipdate >= DATE'1994-01-01' AND l_shipdate < DATE'1995-01-01'
          AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"""

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "6g",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


@dataclass
class Result:
    memory_bytes: int
    build: Timing
    q6: Timing
    scan: Timing


def uncached_answers(source: Path) -> list[object]:
    with _session({}) as spark:
        spark.read.parquet(str(source)).createTempView("lineitem")
        return _answers(spark)


def run(source: Path, settings: dict[str, str], expected: list[object]) -> Result:
    """Call it once in a process: a JVM keeps its first serializer, and the code compiled for it."""
    with _session(settings) as spark:
        lineitem = spark.read.parquet(str(source))
        lineitem.createTempView("lineitem")
        _build(lineitem)
        if (answers := _answers(spark)) != expected:
            raise RuntimeError(f"the cache answers {answers}, but the file {expected}")
        lineitem.unpersist(blocking=True)

        build = Timing()
        build.measure(lambda: _build(lineitem))
        q6 = _time(lambda: spark.sql(Q6).collect(), warm_up_seconds=12)
        scan = _time(lambda: _scan(lineitem), warm_up_seconds=2)
        return Result(_memory_bytes(spark), build, q6, scan)


def _session(settings: dict[str, str]) -> SparkSession:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    return SparkSession.Builder().config(map=SETTINGS | settings).getOrCreate()


def _answers(spark: SparkSession) -> list[object]:
    return [spark.sql(query).first() for query in (CHECKSUM, Q6)]


def _build(frame: DataFrame) -> None:
    frame.cache().count()


def _scan(frame: DataFrame) -> None:
    """Makes every row, with every column, and throws it away."""
    frame.write.format("noop").mode("append").save()


def _time(action: Callable[[], object], warm_up_seconds: float) -> Timing:
    """The warm-up is for the JIT, which takes many short queries to compile Spark's planner."""
    warm_up, timing = Timing(), Timing()
    while sum(warm_up.seconds) < warm_up_seconds:
        warm_up.measure(action)
    while len(timing.seconds) < 3 or sum(timing.seconds) < 3:
        timing.measure(action)
    return timing


def _memory_bytes(spark: SparkSession) -> int:
    """The block manager's own figure, as on the Storage tab of Spark's web UI."""
    (cache,) = spark._jsc.sc().getRDDStorageInfo()
    if cache.diskSize() or cache.numCachedPartitions() < cache.numPartitions():
        raise RuntimeError("the cache does not fit in memory: choose a smaller --scale")
    return int(cache.memSize())
