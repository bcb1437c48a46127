"""TPC-H's 22 queries at a tiny scale, against uncached Spark."""

import os
import shutil
import signal

import pytest
import tpch
from harness import SPARK_HOME, long, setting, wait_for
from rules import ANSI, Run, session_with_rules
from test_cluster import CLUSTER, executor_ids, executor_processes

SCALE = 0.01
QUERIES = tpch.queries(SCALE)
AGGREGATED = {"q01", "q06", "q15", "q18"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return tpch.generate(tmp_path_factory.mktemp("tpch"), SCALE)


def answers_then_cache(spark, files, queries):
    for name, path in files.items():
        spark.read.parquet(str(path)).createOrReplaceTempView(name)
    answers = [Run(spark, query.sql).answer for query in queries]
    for name in files:
        spark.sql(f"CACHE TABLE {name}")
    return answers


def check(spark, queries, answers):
    for query, answer in zip(queries, answers, strict=True):
        run = Run(spark, query.sql)
        assert not run.failed and run.answer == answer, query.name
        node = "SluiceAggregate" if query.name in AGGREGATED else "SluiceScan"
        assert node in run.plan.toString(), query.name
        assert run.metric("replayedBatches") == 0, query.name


@pytest.fixture(scope="module")
def local():
    spark = session_with_rules()
    yield spark
    spark.stop()


@pytest.mark.parametrize("ansi", ["true", long("false")])
def test_tpch_gives_sparks_answers(local, files, ansi):
    local.catalog.clearCache()
    with setting(local, ANSI, ansi):
        check(local, QUERIES, answers_then_cache(local, files, QUERIES))


@pytest.mark.long
def test_tpch_gives_them_after_an_executor_is_killed(files):
    spark = session_with_rules(CLUSTER | {"spark.sql.files.maxPartitionBytes": "1m"})
    logs = SPARK_HOME / "work" / spark.sparkContext.applicationId
    try:
        wait_for(lambda: len(executor_ids(spark)) == 2)
        answers = answers_then_cache(spark, files, QUERIES)
        victim, pid = executor_processes(spark).popitem()
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: victim not in executor_ids(spark))
        check(spark, QUERIES, answers)
    finally:
        spark.stop()
        shutil.rmtree(logs, ignore_errors=True)
