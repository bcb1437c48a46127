"""A driver and its executors, for one contender.

A JVM keeps its first cache serializer, so each contender has a Python process of its own.
"""

from __future__ import annotations

import multiprocessing
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pyspark
from pyspark.sql import SparkSession

Result = TypeVar("Result")
SPARK_HOME = Path(pyspark.__file__).parent

SCAN = "SELECT * FROM lineitem"
_CHECKSUM = "SELECT count(*), sum(shiftright(xxhash64(*), 24)) FROM lineitem"


@dataclass(frozen=True)
class Cache:
    memory_bytes: int
    build_seconds: float


class Cluster:
    def __init__(self, settings: Mapping[str, str], executors: int) -> None:
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._call(_start, dict(settings), executors)

    def cache(self, files: Mapping[str, Path]) -> Cache:
        return self._call(_cache, dict(files))

    def answer(self, sql: str) -> Counter[tuple[object, ...]]:
        """The rows, in any order, since those that tie in a sort have none."""
        return self._call(_answer, _CHECKSUM if sql == SCAN else sql)

    def seconds(self, sql: str) -> float:
        """From the text of the query to its last row."""
        return self._call(_seconds, sql)

    def close(self) -> None:
        self._call(_stop)
        self._process.shutdown()

    def _call(self, function: Callable[..., Result], *arguments: object) -> Result:
        return self._process.submit(function, *arguments).result()


def _session() -> Any:
    return SparkSession.getActiveSession()


def _start(settings: dict[str, str], executors: int) -> None:
    os.environ.update(
        SPARK_HOME=str(SPARK_HOME),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_SCALA_VERSION="2.12" if pyspark.__version__.startswith("3.") else "2.13",
    )
    context = SparkSession.Builder().config(map=settings).getOrCreate()._jsc.sc()
    deadline = time.monotonic() + 300
    while context.getExecutorMemoryStatus().size() <= executors:  # the driver is among them
        if time.monotonic() > deadline:
            raise RuntimeError(f"the executors did not start: see {SPARK_HOME / 'work'}")
        time.sleep(0.1)


def _stop() -> None:
    logs = SPARK_HOME / "work" / _session().sparkContext.applicationId
    _session().stop()
    shutil.rmtree(logs, ignore_errors=True)


def _cache(files: dict[str, Path]) -> Cache:
    """The memory is the block manager's own figure, as on the Storage tab of Spark's web UI."""
    spark = _session()
    for name, path in files.items():
        spark.read.parquet(str(path)).createTempView(name)
    start = time.perf_counter()
    for name in files:
        spark.sql(f"CACHE TABLE {name}")
    seconds = time.perf_counter() - start

    spark._jsc.sc().listenerBus().waitUntilEmpty()
    caches = spark._jsc.sc().getRDDStorageInfo()
    if any(c.diskSize() or c.numCachedPartitions() < c.numPartitions() for c in caches):
        raise RuntimeError("the cache does not fit in memory: choose a smaller --scale")
    return Cache(sum(cache.memSize() for cache in caches), seconds)


def _answer(sql: str) -> Counter[tuple[object, ...]]:
    return Counter(tuple(row) for row in _session().sql(sql).collect())


def _seconds(sql: str) -> float:
    """The rows stay in the JVM. Those of the full scan are all made, and thrown away."""
    spark = _session()._jsparkSession
    start = time.perf_counter()
    if sql == SCAN:
        spark.sql(sql).write().format("noop").mode("append").save()
    else:
        spark.sql(sql).collectAsList()
    return time.perf_counter() - start
