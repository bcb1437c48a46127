"""What the planner rules run in Sluice, and what they must leave to Spark."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import cycle, long, native_bytes, setting, since, wait_for
from pyspark.sql import Observation
from pyspark.sql.functions import count
from rules import ANSI, Run, check, session_with_rules, twins

ROWS = 140_000
FLOATS = ["-0.0D", "0.0D", "double('NaN')", "-double('NaN')", "1.5D", "double('inf')", "NULL"]
WORDS = ["'apple'", "'Apple'", "'pear'", "'päron'", "''", "NULL", "string(X'61FF65')"]
LARGEST = 2**63 - 1

AGGREGATE, SCAN, TOP = {"Aggregate"}, {"Scan"}, {"TopK"}
RESIDUAL = {"Scan", "Filter"}

FIRES = {
    "SELECT count(*), count(n), sum(n), avg(n), min(day), max(price) FROM {t}": AGGREGATE,
    "SELECT sum(id), avg(price), count(*), max(word) FROM {t} WHERE id < 0": AGGREGATE,
    "SELECT word, flag, sum(price * (1 - rate) * (1 + rate)), avg(rate), avg(id) FROM {t}"
    " WHERE day < DATE'2021-03-01' GROUP BY ALL": AGGREGATE,
    "SELECT real, count(*) FROM {t} GROUP BY ALL": AGGREGATE,
    "SELECT n, min(real), max(-real) FROM {t} WHERE real <= 0 GROUP BY ALL": AGGREGATE,
    "SELECT n, min(word) FROM {t} GROUP BY ALL": AGGREGATE,
    "SELECT year(day), month(day), n % 3, sum(n) FILTER (WHERE flag), count(pair)"
    " FROM {t} GROUP BY ALL": AGGREGATE,
    "SELECT count(DISTINCT n), sum(wide * rate) FROM {t}": AGGREGATE,
    "SELECT DISTINCT word FROM {t} WHERE word LIKE '%a%e%'": AGGREGATE,
    "SELECT id, price * rate, IF(flag, word, 'no'), n > 5 FROM {t} WHERE n + id < 300": SCAN,
    "SELECT datediff(day, DATE'2020-03-01'), date_sub(day, n) FROM {t} WHERE id < 300": SCAN,
    "SELECT pair, word FROM {t} WHERE id < 50": SCAN,
    "SELECT 1 FROM {t} WHERE id < 50": SCAN,
    "SELECT id, word FROM {t} WHERE flag ORDER BY n, real DESC, id DESC LIMIT 7 OFFSET 2": TOP,
    "SELECT id, pair FROM {t} ORDER BY price * rate DESC NULLS LAST, id LIMIT 3": TOP,
}

STAYS = {
    "SELECT sum(real), avg(real) FROM {t}": set(),
    "SELECT stddev(n), sum(n) FROM {t} WHERE n = 3": SCAN,
    "SELECT pair.a, count(*) FROM {t} GROUP BY ALL": set(),
    "SELECT sum(n) FROM {t} WHERE n < 9 AND word LIKE 'p_ron'": RESIDUAL,
    "SELECT count(*) FROM {t} WHERE n < 9 AND rand(7) < 0.5": {"Filter"},
    "SELECT count(*) FROM {t} WHERE n < (SELECT max(id) % 7 FROM plain)": RESIDUAL,
    "SELECT id, length(word), price / 3 FROM {t} WHERE id < 50": SCAN,
}


@pytest.fixture(scope="module")
def table():
    """Two partitions, of two batches each."""
    spark = session_with_rules()
    frame = spark.range(0, ROWS, 1, 2).selectExpr(
        "id",
        "nullif(int(id % 101), 100) AS n",
        "nullif(id % 3, 2) = 0 AS flag",
        "CAST(id % 9973 - 99.25 AS decimal(15, 2)) AS price",
        "CAST(id % 11 / 100 AS decimal(15, 2)) AS rate",
        "CAST((id - 500) / 7 AS decimal(38, 18)) AS wide",
        "DATE'2020-02-27' + int(id % 800) AS day",
        "timestamp_seconds(1616800000 + id) AS time",
        f"{cycle(FLOATS)} AS real",
        f"{cycle(WORDS)} AS word",
        "named_struct('a', id % 2) AS pair",
    )
    twins(spark, frame)
    yield spark
    spark.stop()


@pytest.fixture
def spark(table):
    yield table
    assert native_bytes(table) == 0


@pytest.fixture(params=["true", "false"], ids=["ansi", "legacy"])
def ansi(request, spark):
    with setting(spark, ANSI, request.param):
        yield request.param == "true"


@pytest.mark.parametrize(
    ("mode", "adaptive"),
    [("true", "true"), long("false", "true"), long("true", "false"), long("false", "false")],
)
def test_rules_fire_only_where_they_are_exact(spark, mode, adaptive):
    with setting(spark, ANSI, mode), setting(spark, "spark.sql.adaptive.enabled", adaptive):
        for sql, nodes in (FIRES | STAYS).items():
            run = check(spark, sql)
            assert not run.failed, sql
            assert (run.fired, run.metric("replayedBatches")) == (nodes, 0), sql


@pytest.mark.long
def test_rules_work_without_generated_code(spark):
    with setting(spark, "spark.sql.codegen.wholeStage", "false"):
        for sql, nodes in FIRES.items():
            assert check(spark, sql).fired == nodes, sql


@pytest.mark.smoke
def test_spark_decides_what_an_overflow_means(spark, ansi):
    near = f"{LARGEST - 100_000} + id"  # overflows in the second partition
    for sql in [
        f"SELECT flag, max({near}), count(*) FILTER (WHERE n > 5) FROM {{t}} GROUP BY ALL",
        f"SELECT word, {near} FROM {{t}} WHERE n = 1",
        f"SELECT id FROM {{t}} ORDER BY {near}, id LIMIT 3",
        f"SELECT sum({LARGEST} - id) FROM {{t}}",
        "SELECT n, sum(wide * 9e14BD * 9e12BD) FROM {t} GROUP BY ALL",
        "SELECT max(CAST(price AS decimal(4, 1))), count(tinyint(id)) FROM {t}",
        # The total fits, but the running sum does not.
        f"SELECT sum(IF(id < 2, {LARGEST}, -{LARGEST})) FROM {{t}} WHERE id < 4",
    ]:
        run = check(spark, sql)
        assert run.failed == ansi, sql
        assert run.fired & (AGGREGATE | SCAN | TOP), sql
        assert ansi or run.metric("replayedBatches") > 0, sql


def test_decimals_of_38_digits_have_sparks_quirks(spark):
    nines = "9" * 38 + "BD"
    there_and_back = f"sum(IF(id < 2, {nines}, -{nines})) FROM {{t}} WHERE id < 4"
    with setting(spark, ANSI, "false"):
        assert check(spark, f"SELECT {there_and_back}").fired == AGGREGATE
        assert check(spark, f"SELECT n < 9, {there_and_back} GROUP BY 1").fired == AGGREGATE
        check(spark, "SELECT -(wide + 1e17BD), abs(wide * 1e28BD - 1) FROM {t} WHERE id < 9")


def test_what_spark_would_round_or_catch_is_replayed(spark):
    for sql in [
        "SELECT avg(id * 1234567890123) FROM {t}",
        f"SELECT flag, try_sum({LARGEST} - id), max(try_add(id, {LARGEST})) FROM {{t}} GROUP BY 1",
    ]:
        run = check(spark, sql)
        assert not run.failed and run.metric("replayedBatches") == 4, sql


def test_a_decimal_sum_that_overflows_on_its_way_is_sparks(spark, ansi):
    """Spark's hash table loses such a sum, but its sorted groups and its single group do not."""
    most = "9" * 38
    total = f"sum(CASE id WHEN 0 THEN {most} WHEN 1 THEN {most} WHEN 2 THEN -{most} END)"
    for rest in ["FROM {t} GROUP BY id < 9", ", max(word) FROM {t} GROUP BY id < 9", "FROM {t}"]:
        run = check(spark, f"SELECT {total} {rest}")
        assert "SluiceAggregate" in run.text, rest


def test_no_error_comes_from_a_row_that_spark_would_not_compute(spark):
    with setting(spark, ANSI, "true"):
        for sql in [
            f"SELECT id + {LARGEST - 5} FROM {{t}} LIMIT 3",
            f"SELECT id FROM {{t}} WHERE length(string(id)) = 1 AND id + {LARGEST - 9} > n",
            f"SELECT sum(IF(id < 1, id + {LARGEST}, 0)) FROM {{t}}",
        ]:
            run = check(spark, sql)
            assert not run.failed and run.fired, sql


def test_a_projection_fails_in_the_rows_that_spark_projects(spark):
    rows = f"(SELECT id, id + {LARGEST - 5} AS x, n * 3 AS y FROM {{t}})"
    squared = f"(SELECT id, x, y * y AS z FROM {rows})"
    with setting(spark, ANSI, "true"):
        for sql, fails in {
            f"SELECT x FROM {rows} TABLESAMPLE (0 PERCENT)": False,
            f"SELECT x, z FROM {squared} JOIN (SELECT id AS k FROM range(3)) ON id = k": False,
            f"SELECT max(x) FILTER (WHERE id = 0) FROM {rows}": True,
            f"SELECT max(IF(id = 0, x, 0)) FROM {rows}": True,
        }.items():
            assert check(spark, sql).failed == fails, sql
        sql = f"SELECT sum(2 * y), max(y) FILTER (WHERE id = 0) FROM {rows}"
        assert check(spark, sql).fired == AGGREGATE


def test_the_session_time_zone_is_left_to_spark(spark):
    with setting(spark, "spark.sql.session.timeZone", "Europe/Paris"):
        where = "FROM {t} WHERE time > '2021-03-28 03:00:00'"
        assert check(spark, f"SELECT count(*), min(time) {where}").fired == AGGREGATE
        assert check(spark, f"SELECT hour(time), count(*) {where} GROUP BY 1").fired == SCAN
        assert check(spark, f"SELECT day(time), count(*) {where} GROUP BY 1").fired == SCAN


@since(4, 0)
def test_collated_strings_are_left_to_spark(spark):
    words = spark.sql("SELECT id, word COLLATE UTF8_LCASE AS word FROM plain WHERE id < 3")
    words.createOrReplaceTempView("folded")
    spark.sql("CACHE TABLE folded")
    for sql, rows in {
        "SELECT count(*) FROM folded GROUP BY word": ["(1,)", "(2,)"],
        "SELECT id FROM folded ORDER BY word, id LIMIT 1": ["(0,)"],
        "SELECT count(*) FROM folded WHERE word LIKE 'a%p%E'": ["(2,)"],
        "SELECT string(min(word)) FROM folded": ["('apple',)"],
    }.items():
        run = Run(spark, sql)
        assert sorted(run.answer) == rows and not run.fired & (AGGREGATE | TOP), sql


def test_float_sums_run_in_sluice_on_request(spark):
    with setting(spark, "spark.sluice.rules.floatSums", "true"):
        sql = "SELECT flag, sum(real * 2), avg(real) FROM {t} WHERE real < 9 GROUP BY ALL"
        assert check(spark, sql).fired == AGGREGATE


def test_the_rules_can_be_switched_off(spark):
    with setting(spark, "spark.sluice.rules.enabled", "false"):
        assert check(spark, "SELECT sum(n) FROM {t}").fired == set()
    with (
        setting(spark, "spark.sluice.rules.enabled", "never"),
        pytest.raises(Exception, match=r"rules\.enabled must be true or false, not 'never'"),
    ):
        spark.sql("SELECT sum(n) FROM cached").collect()


def test_a_broadcast_join_gives_its_keys_to_the_scan(spark):
    small = "(SELECT id * 7 AS k, int(id) AS m FROM range(5)) s"
    for sql, rows in {
        f"SELECT /*+ BROADCAST(s) */ id, word FROM {{t}} JOIN {small} ON id = k WHERE n < 99": 5,
        f"SELECT count(*) FROM {{t}} SEMI JOIN {small} ON n = m WHERE id < 101": 5,
        f"SELECT count(k) FROM {{t}} LEFT JOIN {small} ON id = k WHERE id < 101": 101,
        f"SELECT count(*) FROM {{t}} ANTI JOIN {small} ON n = m WHERE id < 101": 101,
    }.items():
        run = check(spark, sql)
        assert ("Join keys" in run.text, run.metric("numOutputRows")) == (rows == 5, rows), sql


def test_only_equal_nodes_share_a_shuffle(spark):
    spark.sql("CACHE TABLE numbers AS SELECT id, id % 3 AS n FROM range(0, 1000, 1, 2)")
    part = "SELECT n, count(*) FROM numbers WHERE id < {} GROUP BY n"
    for limit in 300, 600:
        run = Run(spark, f"{part.format(300)} UNION ALL {part.format(limit)}")
        assert run.answer == Counter(str((n, rows // 3)) for n in range(3) for rows in (300, limit))
        assert (run.fired, "ReusedExchange" in run.text) == (AGGREGATE, limit == 300)


def test_groups_that_need_no_shuffle_are_found_in_sluice_too(spark):
    spark.sql("CACHE TABLE by_n AS SELECT /*+ REPARTITION(2, n) */ * FROM plain WHERE id < 999")
    for sql in [
        "SELECT n + 1, avg(price), count(*) FILTER (WHERE flag) FROM {} GROUP BY n",
        "SELECT DISTINCT n, real FROM {}",
    ]:
        run = Run(spark, sql.format("by_n"))
        assert run.answer == Run(spark, sql.format("plain WHERE id < 999")).answer
        assert run.fired & AGGREGATE


def test_explain_and_the_sql_tab_show_the_node(spark):
    explained = spark.sql("EXPLAIN FORMATTED SELECT sum(n) FROM cached WHERE id < 9").first()[0]
    assert "SluiceAggregate\nTable: [cached]\nFilter: [(id#" in explained

    run = Run(spark, "SELECT flag, sum(n) FROM cached WHERE id < 9 GROUP BY flag")
    store = spark._jsparkSession.sharedState().statusStore()
    spark._jsc.sc().listenerBus().waitUntilEmpty()
    nodes = store.planGraph(store.executionsList().last().executionId()).allNodes()
    assert "SluiceAggregate" in [nodes.apply(i).name() for i in range(nodes.size())]
    counts = [run.metric(name) for name in ("numOutputRows", "batches", "skippedBatches")]
    assert counts == [3, 4, 3]
    assert run.metric("time") > 0 and run.metric("peakMemory") > 0


@pytest.mark.parametrize("adaptive", ["true", "false"])
def test_the_query_that_builds_a_cache_uses_the_rules(spark, adaptive):
    with setting(spark, "spark.sql.adaptive.enabled", adaptive):
        frame = spark.range(100).repartition(3).cache()
        frame.createOrReplaceTempView("fresh")
        run = Run(spark, "SELECT sum(id) FROM fresh WHERE id < 10")
        frame.unpersist()
    assert (list(run.answer), run.fired) == (["(45,)"], AGGREGATE)


def test_an_observation_below_a_cache_is_still_made(spark):
    frame = spark.range(100).observe(Observation("seen"), count("*")).cache()
    frame.createOrReplaceTempView("observed")
    run = Run(spark, "SELECT sum(id) FROM observed")
    assert run.frame._jdf.queryExecution().observedMetrics().apply("seen").getLong(0) == 100
    frame.unpersist()


def test_groups_are_passed_on_when_memory_is_short(spark):
    sql = "SELECT n, count(*), sum(price) FROM {t} GROUP BY n"
    assert check(spark, sql).metric("numOutputRows") == 2 * 101
    with setting(spark, "spark.sluice.rules.scratchLimit", "1k"):
        assert check(spark, sql).metric("numOutputRows") == 4 * 101


def memory_manager(spark):
    """Py4J cannot list SparkEnv's methods, some of which name classes that PySpark lacks."""
    java, env = spark._jvm.java.lang, spark._jsc.sc().env()
    owner, result = (
        java.Class.forName(f"org.apache.spark.{name}")
        for name in ("SparkEnv", "memory.MemoryManager")
    )
    signature = java.invoke.MethodType.methodType(result)
    method = java.invoke.MethodHandles.publicLookup().findVirtual(owner, "memoryManager", signature)
    return method.invokeWithArguments([env])


@pytest.mark.parametrize("work", ["scan", "build"])
def test_a_killed_task_gives_back_the_memory_that_it_was_charged(spark, work):
    manager = memory_manager(spark)
    slow = "reflect('java.lang.Thread', 'sleep', least({}, 1))"
    if work == "scan":
        query = spark.sql(f"SELECT {slow.format('id')} FROM cached WHERE n > 0")
    else:  # which is slow from its second batch
        rows = spark.range(0, 200_000, numPartitions=1)
        query = rows.selectExpr("id", slow.format("id div 70000")).cache()
    with ThreadPoolExecutor() as thread:
        job = thread.submit(query.collect)
        try:
            wait_for(lambda: manager.executionMemoryUsed() > 0 or job.done())
            assert native_bytes(spark) > 0
        finally:
            spark.sparkContext.cancelAllJobs()
        assert "cancelled" in str(job.exception())
    query.unpersist()
    wait_for(lambda: native_bytes(spark) == 0 and manager.executionMemoryUsed() == 0)
