"""TPC-H's 22 queries at a tiny scale, against uncached Spark, and the loss of an executor."""

import shutil

import pytest
import tpch
from harness import SPARK_HOME, long, setting, wait_for
from rules import ANSI, Run, session_with_rules
from test_cluster import CLUSTER, executor_ids, kill_an_executor
from test_rules_random import SEED, Generator, random_table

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


@pytest.fixture
def cluster():
    spark = session_with_rules(CLUSTER | {"spark.sql.files.maxPartitionBytes": "1m"})
    logs = SPARK_HOME / "work" / spark.sparkContext.applicationId
    wait_for(lambda: len(executor_ids(spark)) == 2)
    yield spark
    spark.stop()
    shutil.rmtree(logs, ignore_errors=True)


@pytest.mark.long
def test_tpch_gives_them_after_an_executor_is_killed(cluster, files):
    answers = answers_then_cache(cluster, files, QUERIES)
    kill_an_executor(cluster)
    check(cluster, QUERIES, answers)


@pytest.mark.long
def test_random_queries_give_them_after_an_executor_is_killed(cluster):
    cluster.conf.set(ANSI, "false")
    generator = Generator(f"{SEED} killed")
    queries = [generator.query().format(t="numbers") for _ in range(20)]
    random_table(cluster).localCheckpoint().createOrReplaceTempView("numbers")
    answers = [Run(cluster, sql).answer for sql in queries]
    random_table(cluster).createOrReplaceTempView("numbers")  # which can be computed again
    cluster.sql("CACHE TABLE numbers")
    kill_an_executor(cluster)
    runs = [Run(cluster, sql) for sql in queries]
    for sql, run, answer in zip(queries, runs, answers, strict=True):
        assert run.answer == answer, sql
    assert sum("Sluice" in run.text for run in runs if not run.failed) >= len(runs) / 2
