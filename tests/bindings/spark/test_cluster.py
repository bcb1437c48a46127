"""Two executor processes, which find the jar through spark.jars."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import (
    SERIALIZERS,
    SPARK_HOME,
    cached,
    fingerprint,
    long,
    session,
    storage_of,
    wait_for,
)

CLUSTER = {"spark.master": "local-cluster[2,1,1024]"}


@pytest.fixture(params=[long("Java"), "Kryo"])
def cluster(request):
    spark = session(CLUSTER | {"spark.serializer": SERIALIZERS[request.param]})
    logs = SPARK_HOME / "work" / spark.sparkContext.applicationId
    yield spark
    spark.stop()
    shutil.rmtree(logs, ignore_errors=True)


def executor_ids(spark):
    return set(spark._jsc.sc().getExecutorIds().mkString(" ").split())


def executor_processes(spark):
    """The driver's children, by executor id."""
    threads = Path(f"/proc/{spark.sparkContext._gateway.proc.pid}/task")
    pids = (pid for file in threads.glob("*/children") for pid in file.read_text().split())
    commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_text().split("\0") for pid in pids}
    return {
        words[words.index("--executor-id") + 1]: pid
        for pid, words in commands.items()
        if "--executor-id" in words
    }


def kill_an_executor(spark):
    victim, pid = executor_processes(spark).popitem()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: victim not in executor_ids(spark))


def test_replicas_answer_after_an_executor_is_killed(cluster, tmp_path):
    source = tmp_path / "source"
    wait_for(lambda: cluster._jsc.sc().getExecutorMemoryStatus().size() == 3)  # with the driver
    rows = cluster.range(0, 400_000, 1, 4).selectExpr("id", "string(id % 999) s", "array(id) a")
    rows.write.parquet(str(source))
    frame = cluster.read.parquet(str(source))
    queries = [frame, frame.where("s LIKE '7%' AND id > 1000")]
    expected = [fingerprint(query) for query in queries]

    with cached(frame, "MEMORY_AND_DISK_2"):
        assert storage_of(frame).numPartitions() >= 2
        shutil.rmtree(source)  # Reading it again would now fail the query.
        kill_an_executor(cluster)
        assert [fingerprint(query) for query in queries] == expected
