"""Sessions, and the means to compare cached Spark with uncached Spark."""

import contextlib
import time
from pathlib import Path

import pyspark
import pytest
from pyspark import StorageLevel
from pyspark.sql import SparkSession

ROOT = Path(__file__).parents[3]
VERSION = tuple(int(number) for number in pyspark.__version__.split(".")[:2])
JARS = {3: ROOT / "build/spark/sluice-spark-3.5.jar", 4: ROOT / "build/spark/sluice-spark.jar"}
JAR = JARS[VERSION[0]]
SPARK_HOME = Path(pyspark.__file__).parent

# In PySpark only the first, the level of cache(), keeps objects. The others keep serialized bytes.
DEFAULT_LEVEL = "MEMORY_AND_DISK_DESER"
LEVELS = [DEFAULT_LEVEL, "MEMORY_ONLY", "MEMORY_AND_DISK", "DISK_ONLY", "OFF_HEAP"]

SERIALIZERS = {name: f"org.apache.spark.serializer.{name}Serializer" for name in ("Java", "Kryo")}

COMMON = {
    "spark.jars": str(JAR),
    "spark.sql.cache.serializer": "sluice.spark.CacheSerializer",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    # In the default stack, whether Spark can analyse a deep predicate depends on the JIT.
    "spark.driver.extraJavaOptions": "-Xss4m",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",  # as from Spark 4.0 on
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.geospatial.enabled": "true",
    "spark.sql.timeType.enabled": "true",
    "spark.sql.timestampNanosTypes.enabled": "true",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
LOCAL = {
    "spark.master": "local[2]",
    "spark.serializer": SERIALIZERS["Java"],
    "spark.rdd.compress": "false",  # or Spark's codec would be the one to notice damage
    "spark.memory.offHeap.enabled": "true",
    "spark.memory.offHeap.size": "512m",
}


def since(*version):
    return pytest.mark.skipif(version > VERSION, reason=f"needs Spark {version[0]}.{version[1]}")


def long(*values):
    """Parameters that only the long run takes."""
    return pytest.param(*values, marks=pytest.mark.long)


def session(settings):
    """The running session if it has these settings, and otherwise a new one in the same JVM."""
    active = SparkSession.getActiveSession()
    if active and all(active.conf.get(key, None) == settings[key] for key in settings):
        return active
    if active:
        active.stop()
    return SparkSession.Builder().config(map=COMMON | settings).getOrCreate()


@contextlib.contextmanager
def setting(spark, key, value):
    before = spark.conf.get(key, None)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        if before is None:
            spark.conf.unset(key)
        else:
            spark.conf.set(key, before)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the wait timed out"
        time.sleep(0.02)


def scan_of(frame):
    """The operator with which a new query over `frame` reads the cache."""
    scan = frame.select("*")._jdf.queryExecution().sparkPlan().collectLeaves().head()
    assert scan.getClass().getSimpleName() == "InMemoryTableScanExec"
    return scan


def builder_of(frame):
    return scan_of(frame).relation().cacheBuilder()


def storage_of(frame):
    """What the block manager holds, once it has reported every partition."""
    batches = builder_of(frame).cachedColumnBuffers()
    context = batches.context()
    context.listenerBus().waitUntilEmpty()
    (info,) = (info for info in context.getRDDStorageInfo() if info.id() == batches.id())
    return info


@contextlib.contextmanager
def cached(frame, level=DEFAULT_LEVEL, by_sluice=True):
    """Builds the cache, and checks who holds it and where."""
    frame.persist(getattr(StorageLevel, level))
    try:
        batches = builder_of(frame).cachedColumnBuffers()
        batches.count()
        first = batches.first()
        assert (first.getClass().getName() == "sluice.spark.Batch") == by_sluice
        assert not by_sluice or first.pages()[0].startswith(b"\x89SLUICE\n")
        storage = storage_of(frame)
        assert storage.numCachedPartitions() == storage.numPartitions()
        assert (storage.diskSize() if level == "DISK_ONLY" else storage.memSize()) > 0
        yield
    finally:
        frame.unpersist(blocking=True)


class Rows:
    """A result in Spark's binary row format. Equal means bit for bit, and in the same order."""

    def __init__(self, frame, plan=None):
        self.equal = frame.sparkSession._jvm.java.util.Objects.deepEquals
        # A DataFrame keeps its first plan, which may be from before or after the cache.
        plan = plan or frame.select("*")._jdf.queryExecution().executedPlan()
        self.rows = plan.executeCollect()

    def __len__(self):
        return len(self.rows)

    def __eq__(self, other):
        return self.equal(self.rows, other.rows)

    def __repr__(self):
        return f"<{len(self)} rows>"


def columnar_output(spark):
    """The serializer offers columns only while Spark would not give them to Python UDFs."""
    if VERSION < (4, 2):
        return contextlib.nullcontext()
    return setting(spark, "spark.sql.execution.arrow.pythonUDF.columnarInput.enabled", "false")


def columnar_rows(frame):
    """The rows of a plain scan, read through the serializer's columnar output."""
    with columnar_output(frame.sparkSession):
        scan = scan_of(frame)
        assert scan.supportsColumnar()
        execution = frame.sparkSession._jvm.org.apache.spark.sql.execution
        return Rows(frame, execution.ColumnarToRowExec(scan))


def rows_scanned(frame):
    """How many rows the cache hands to Spark's own filter."""
    return scan_of(frame).execute().count()


def fingerprint(frame):
    """Stands for a result that is too large to collect."""
    return frame.selectExpr("count(*)", "sum(shiftright(xxhash64(*), 24))").first()


def native_bytes(spark):
    return spark._jvm.sluice.spark.Native.allocated()


def cycle(values):
    """SQL that takes each of `values` in turn, as `id` counts up."""
    return f"array({', '.join(values)})[id % {len(values)}]"
