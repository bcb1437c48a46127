"""DataFusion over Sluice gives the answers that it gives over its own tables.

SLUICE_QUERIES lengthens the random comparison, of which this runs a fifth, and SLUICE_SEED sets its
first table.
"""

import gc
import math
import operator
import os
import subprocess
import sys
import threading
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

import datafusion
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datafusion import SessionConfig, SessionContext, col, functions, lit

import sluice
from pushdown import AWKWARD, ascending, cycle
from random_tables import random_columns, to_array
from sluice import StorageLevel
from sluice.datafusion import register
from sluice.errors import TypeMismatchError, UnsupportedError
from support import bits, partitions

QUERIES = int(os.environ.get("SLUICE_QUERIES", "3000")) // 5
FIRST_SEED = int(os.environ.get("SLUICE_SEED", "0"))

ORDERED = pa.DictionaryArray.from_arrays(cycle([0, 1, 2]), ["low", "mid", "high"], ordered=True)
TABLE = AWKWARD.append_column("rank", ORDERED).append_column("k", cycle([2, 1, 0]))
LARGE = ascending(4)


def context_with(threads=4, **datasets):
    context = SessionContext(SessionConfig().with_target_partitions(threads))
    for name, dataset in datasets.items():
        register(context, name, dataset)
    return context


def own_context(table, schema):
    """With the types that Sluice gives."""
    columns = [
        each.combine_chunks() if each.type == kind else each.combine_chunks().cast(kind)
        for each, kind in zip(table.columns, schema.types, strict=True)
    ]
    context = context_with()
    context.register_record_batches("t", [[pa.record_batch(columns, schema)]])
    return context


@pytest.fixture(scope="module")
def ours():
    return context_with(t=sluice.Cache().cache(TABLE))


@pytest.fixture(scope="module")
def own(ours):
    return own_context(TABLE, ours.table("t").schema())


@pytest.fixture(scope="module")
def large():
    return context_with(t=sluice.Cache().cache(partitions(LARGE, 2), schema=LARGE.schema))


def rows(context, statement):
    return sorted((tuple(row.values()) for row in context.sql(statement).to_pylist()), key=repr)


def ids(frame):
    return sorted(each for batch in frame.select("id").collect() for each in batch[0].to_pylist())


def plan_of(frame):
    return frame.execution_plan().display_indent()


def run_python(body):
    start = "import datafusion, pyarrow as pa, sluice.datafusion\n"
    program = f"{start}context = datafusion.SessionContext()\nif True:{body}"
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def who_filters(frame):
    plan = plan_of(frame)
    if "FilterExec" not in plan:
        return "Sluice" if "filter=" in plan else "nobody"
    return "both" if "filter=" in plan else "DataFusion"


CONDITIONS = {
    "Sluice": [
        "i = 9007199254740993",
        "i < -1 OR j >= 2",
        "1 < j",
        "j < k",
        "j <> 1 AND small = -128",
        "big >= 9223372036854775808",
        "j BETWEEN 1 AND 2",
        "j NOT BETWEEN 1 AND 2",
        "i IN (-1, 0, 2, 5, 7)",
        "i NOT IN (-1, 0, 2, 5, 7)",
        "j IS DISTINCT FROM 1",
        "j IS NOT DISTINCT FROM k",
        "x = 0.1",
        "x <> 2",
        "x IN (0.1, 2, 3, 4)",
        "price > -1.25::decimal(9, 2)",
        "price IN (1, 2, 3, 4)",
        "flag",
        "NOT flag",
        "text > 'a'",
        "text IN ('', 'é', 'ab', 'c')",
        "text LIKE 'a%'",
        "text LIKE 'it_s_'",
        "text LIKE '_'",
        "text NOT LIKE '%g%pre%'",
        "starts_with(text, 'a')",
        "kind = 'u'",
        "kind < 'w'",
        "rank = 'mid'",
        "blob = X'ff'",
        "day >= DATE '2020-06-02'",
        "date_part('year', day) = 2020",
        "clock = arrow_cast('12:00:00', 'Time64(Microsecond)')",
        "moment > TIMESTAMP '2020-06-01 12:00:00'",
        "fine = TIMESTAMP '2020-06-01 12:00:00.000000001'",
        "zoned = '2020-06-01T14:00:00+02:00'",
        "point IS NULL",
        "tags IS NOT NULL",
    ],
    "both": [
        "x < 0",
        "x <= -0.0",
        "x > 0",
        "x >= 0",
        "x = 0",
        "x = -0.0",
        "x < 1 OR j = 2",
        "single > 0.5::float",
        "j = 1 AND i + 1 > 0",
    ],
    "DataFusion": [
        "x = 'NaN'::double",
        "x < 'NaN'::double",
        "x <> 0",
        "x = single",
        "x IN (0, 2, 3, 4)",
        "i + 1 < 0",
        "i = 9007199254740992.0",
        "CAST(price AS double) = 1.01",
        "j IN (1, 2, 5, 6, NULL)",
        "rank < 'low'",
        "text ILIKE 'A%'",
        r"text LIKE '\a%'",
        "date_part('hour', zoned) = 14",
        "point['y'] = 1",
        "tags = [1, 2]",
    ],
}


@pytest.mark.parametrize(
    ("who", "condition"), [(who, each) for who, some in CONDITIONS.items() for each in some]
)
def test_a_filter_is_pushed_if_it_means_the_same(ours, own, who, condition):
    statement = f"SELECT id FROM t WHERE {condition}"
    expected = ids(own.sql(statement))
    assert 0 < len(expected) < len(TABLE)
    assert ids(ours.sql(statement)) == expected
    assert who_filters(ours.sql(statement)) == who


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT count(*), count(j), count(point), count(kind) FROM t",
        "SELECT count(*), count(j) FROM t WHERE i > 0",
        "SELECT count(*), count(j) FROM (SELECT j FROM t LIMIT 7)",
        "SELECT count(*) FROM (SELECT 1 FROM t WHERE j = 1 LIMIT 9000)",
        "SELECT 1 FROM t WHERE i = 77",
        "SELECT id FROM t LIMIT 3 OFFSET 5",
        "SELECT text, id, text AS again FROM t WHERE j = 1",
        "SELECT id FROM t WHERE j > (SELECT avg(k) FROM t)",
        "SELECT id FROM t WHERE j = (SELECT max(k) FROM t) OR i = 0",
        "SELECT id FROM t WHERE i = 0 OR j IN (SELECT k FROM t WHERE id < 2)",
        "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.id = a.j AND b.k = 1)",
        "SELECT id, (SELECT max(b.id) FROM t b WHERE b.k = a.j) FROM t a WHERE id < 9",
        "SELECT id FROM t WHERE j > ALL (SELECT k FROM t WHERE id < 2)",
        "SELECT id FROM t WHERE random() < 2 AND CASE WHEN flag THEN j ELSE k END = 1",
        # These are simplified after they are pushed.
        "SELECT id FROM (SELECT *, '%' AS p FROM t) WHERE text LIKE p",
        "SELECT id FROM (SELECT *, 'a%%' AS p FROM t) WHERE text LIKE p",
        "SELECT id FROM (SELECT *, j AS twin FROM t) WHERE j = twin",
        "SELECT id FROM (SELECT *, j AS twin FROM t) WHERE NOT (j <= twin AND flag)",
        "SELECT id FROM (SELECT *, 1 AS a, 2 AS b FROM t) WHERE j = a OR j = b OR j = 5 OR j = 6",
        "SELECT id FROM (SELECT *, 1 AS a FROM t) WHERE (j = a AND j = 2) OR flag = (a = 1)",
        "SELECT id FROM (SELECT *, 1 AS a FROM t) WHERE j IN (a, 2, 3, 4) AND j IN (5, 6, 7, 8)",
    ],
)
def test_a_statement_gives_datafusions_answer(ours, own, statement):
    assert rows(ours, statement) == rows(own, statement)


def test_every_value_comes_through_and_strings_come_as_views(ours):
    found = ours.sql("SELECT * FROM t").to_arrow_table()
    found.validate(full=True)
    assert found["text"].type == pa.string_view()
    for name in TABLE.column_names:
        assert bits(found[name]).to_pylist() == bits(TABLE[name]).to_pylist(), name


def test_a_field_keeps_its_name_flags_and_metadata(cache):
    field = pa.field('a "b".C', pa.large_string(), nullable=False, metadata={"unit": "words"})
    context = context_with(t=cache.cache(pa.table([["x", "y"]], pa.schema([field]))))
    found = context.sql("""SELECT * FROM t WHERE "a ""b"".C" = 'y'""").to_arrow_table()
    assert found.field(0).equals(field.with_type(pa.string_view()), check_metadata=True)
    assert found[0].to_pylist() == ["y"]


def test_an_empty_dataset_has_no_rows(cache):
    context = context_with(t=cache.cache(TABLE.slice(0, 0)))
    assert rows(context, "SELECT count(*), max(j) FROM t WHERE j > 0") == [(0, None)]
    assert rows(context, "SELECT * FROM t") == []


def test_a_python_function_need_not_be_pickled(cache):
    lock = threading.Lock()

    def is_odd(values):
        with lock:
            return pa.array([each % 2 == 1 for each in values.to_pylist()])

    context = context_with(t=cache.cache(TABLE))
    context.register_udf(datafusion.udf(is_odd, [pa.int64()], pa.bool_(), "immutable", "is_odd"))
    assert rows(context, "SELECT id FROM t WHERE is_odd(id) AND id < 4") == [(1,), (3,)]


def test_the_plan_shows_what_was_pushed(large):
    plan = plan_of(large.sql("SELECT wanted FROM t WHERE number > 7 LIMIT 3"))
    assert "Sluice(columns=[wanted], filter=(col('number') > lit(7)), limit=3)" in plan


def test_partitions_share_the_rows_each_time_that_a_plan_runs(large):
    plan = large.sql("SELECT number FROM t").execution_plan()
    assert plan.partition_count == 4
    for order in ([0, 1, 2, 3], [2, 0, 3, 1]):
        streams = [large.execute(plan, each) for each in order]
        firsts = [next(each).to_pyarrow() for each in streams]
        rest = [batch.to_pyarrow() for each in streams for batch in each]
        assert pa.Table.from_batches(firsts + rest)[0].sort() == LARGE["number"]


def test_a_plan_that_ran_in_part_refuses_to_give_rows_twice(large):
    plan = large.sql("SELECT number FROM t").execution_plan()
    next(large.execute(plan, 0))
    with pytest.raises(Exception, match="executed in part"):
        large.execute(plan, 0)


def test_a_recursive_query_scans_again(large):
    statement = """WITH RECURSIVE chain AS (
        SELECT 0::int AS n UNION ALL
        SELECT * FROM (SELECT (number + 60000)::int FROM chain JOIN t ON number = n LIMIT 1))
        SELECT n FROM chain"""
    assert sorted(rows(large, statement)) == [(60_000 * step,) for step in range(6)]


@pytest.mark.parametrize("tables", ["big JOIN small", "small JOIN big"])
def test_a_join_builds_on_the_small_side_from_the_first_query(cache, tables):
    context = context_with(big=cache.cache(LARGE), small=cache.cache(pa.table({"id": [3, 4]})))
    frame = context.sql(f"SELECT name FROM {tables} ON id = number")
    plan = plan_of(frame)
    assert "CollectLeft" in plan
    assert plan.index("columns=[id]") < plan.index("columns=[number, name]")
    assert sorted(frame.to_pydict()["name"]) == ["000003", "000004"]


def test_threads_may_query_at_once(large):
    def total(bound):
        return rows(large, f"SELECT sum(wanted) FROM t WHERE number < {bound}")

    bounds = range(1000, len(LARGE), 20_000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, bounds)) == [[(n * (n - 1) // 2,)] for n in bounds]


def test_every_level_answers_under_a_tight_budget(level, spill_dirs):
    cache = sluice.Cache(memory_limit=20_000, off_heap_limit=20_000, spill_dirs=spill_dirs)
    context = context_with(t=cache.persist(partitions(LARGE, 3), level, schema=LARGE.schema))
    for _ in range(2):
        assert rows(context, "SELECT count(*), max(name) FROM t WHERE number > 9") == [
            (len(LARGE) - 10, str(len(LARGE) - 1))
        ]


def test_counts_follow_a_refresh(cache):
    versions = [TABLE.slice(0, 5)]
    dataset = cache.cache([lambda: versions[-1]], schema=TABLE.schema)
    context = context_with(t=dataset, child=cache.cache(dataset.select("id")))
    statement = "SELECT (SELECT count(*) FROM child), (SELECT count(j) FROM t)"
    assert rows(context, statement) == [(5, 4)]
    versions.append(TABLE.slice(0, 10))
    dataset.refresh()
    assert rows(context, statement) == [(10, 8)]


def test_a_plan_reads_the_rows_that_it_counted(cache):
    dataset = cache.cache(pa.table({"a": [1, 2, 3]}))
    context = context_with(t=dataset)
    plan = context.sql("SELECT a FROM t").execution_plan()
    dataset.append(pa.table({"a": [4, None]})).drop_before("a", 3)
    assert [each.to_pyarrow()[0].to_pylist() for each in context.execute(plan, 0)] == [[1, 2, 3]]
    counts = "SELECT count(*), count(a) FROM t"
    assert rows(context, counts) == rows(context, f"{counts} WHERE random() < 2") == [(3, 2)]


def test_a_folder_is_read_a_column_at_a_time(cache, tmp_path):
    for start in (0, 1500):
        pq.write_table(
            TABLE.select(["id", "j", "text"]).slice(start, 1500), tmp_path / f"{start}.parquet"
        )
    context = context_with(t=cache.cache(tmp_path))
    assert rows(context, "SELECT count(*), count(j) FROM t") == [(3000, 2400)]
    assert rows(context, "SELECT text FROM t WHERE id = 2") == [("ab",)]


def test_the_source_may_be_datafusion_itself(cache):
    context = context_with(t=cache.cache(LARGE))
    register(context, "odd", cache.cache(context.sql("SELECT number FROM t WHERE number % 2 = 1")))
    assert rows(context, "SELECT number FROM odd ORDER BY 1 LIMIT 2") == [(1,), (3,)]


def test_any_result_can_be_registered_and_follows_its_dataset(cache):
    dataset = cache.cache(TABLE.select(["id", "k"]))
    groups = dataset.group_by("k").agg(id=sluice.count())
    results = [
        dataset.filter(sluice.col("id") < 9),
        dataset.sort("id").limit(5),
        groups,
        groups.merge([groups.partial()]),
        dataset.take(dataset.select(sluice.row_id()).limit(7)),
    ]
    contexts = [context_with(t=each) for each in results]
    for _ in range(2):
        for result, context in zip(results, contexts, strict=True):
            expected = pa.table(result)["id"].to_pylist()
            assert ids(context.table("t")) == sorted(expected)
            assert rows(context, "SELECT count(*) FROM t") == [(len(expected),)]
            assert ids(context.table("t").filter("id > 1")) == sorted(n for n in expected if n > 1)
        dataset.append(pa.table({"id": [2], "k": [3]}))


def test_a_querys_dataset_may_come_from_datafusion_itself():
    done = run_python("""
        dataset = sluice.Cache().cache(context.sql("SELECT value FROM range(9)"))
        sluice.datafusion.register(context, "t", dataset.filter(sluice.col("value") > 6))
        print(context.sql("SELECT count(*) AS n FROM t").to_pylist())""")
    assert done.stdout == "[{'n': 2}]\n"


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_ONLY, StorageLevel.NONE])
@pytest.mark.parametrize("message", ["the disk fell off", "the disk " + "é" * 400])
def test_a_sources_failure_passes_through(cache, level, message):
    def fail():
        raise OSError(message)

    context = context_with(t=cache.persist([fail], level, schema=TABLE.schema))
    with pytest.raises(Exception, match=f"OSError: {message[:17]}"):
        context.sql("SELECT j FROM t").collect()


def test_lost_data_is_an_error_and_not_an_empty_table(cache):
    dataset = cache.cache(TABLE)
    context = context_with(t=dataset)
    assert rows(context, "SELECT count(*) FROM t") == [(len(TABLE),)]
    dataset.unpersist()
    with pytest.raises(Exception, match="the dataset was unpersisted"):
        context.sql("SELECT sum(j) FROM t").collect()


def test_ctrl_c_stops_a_build():
    done = run_python("""
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def slow():
            signal.raise_signal(signal.SIGINT)
            for _ in range(200):
                time.sleep(0.05)
                yield pa.record_batch({"a": pa.repeat(1, 65_536)})
            print("built")
        source = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), slow())
        sluice.datafusion.register(context, "t", sluice.Cache().cache(source))
        try:
            try:
                context.sql("SELECT * FROM t").collect()
            finally:
                time.sleep(0.01)
        except KeyboardInterrupt:
            print("interrupted")""")
    assert done.stdout == "interrupted\n"


def test_sql_cannot_insert(large):
    with pytest.raises(Exception, match="cannot insert into a Sluice dataset"):
        large.sql("INSERT INTO t SELECT * FROM t").collect()


def test_a_dataset_lasts_as_long_as_its_table_and_its_plans(cache):
    dataset = cache.cache(TABLE)
    context, watched = context_with(t=dataset), weakref.ref(dataset)
    frame = context.sql("SELECT id FROM t WHERE id < 2")
    context.deregister_table("t")
    del dataset
    gc.collect()
    assert frame.to_pydict() == {"id": [0, 1]}
    del frame
    assert watched() is None


def test_python_may_exit_during_a_scan():
    done = run_python("""
        dataset = sluice.Cache().cache(pa.table({"a": range(500_000)}))
        sluice.datafusion.register(context, "t", dataset)
        stream = context.sql("SELECT a + 1 FROM t").execute_stream()
        next(stream)""")
    assert (done.returncode, done.stderr) == (0, "")


def test_bad_arguments_and_other_versions_are_refused(cache, monkeypatch):
    context, dataset = SessionContext(), cache.cache(TABLE)
    with pytest.raises(TypeMismatchError, match="must be a dataset"):
        register(context, "t", TABLE)
    with pytest.raises(TypeMismatchError, match="SessionContext, not Dataset"):
        register(dataset, "t", context)
    monkeypatch.setattr(datafusion, "__version__", "56.0.0")
    with pytest.raises(UnsupportedError, match=r"datafusion 55, not 56\.0\.0"):
        register(context, "t", dataset)


COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def random_constant(random, column):
    """Mostly of the column's type. DataFusion has to convert the others."""
    if random.random() < 0.1:
        return lit(random.choice([0, 1, -1, 0.5, 2**53 + 1, "1", None]))
    value = random.choice(column.pool)
    if column.family == "float" and random.random() < 0.4:
        value = random.choice([0.0, -0.0, math.nan, -math.nan, math.inf, -math.inf])
    return lit(to_array([value], column.type)[0])


def random_pattern(random, column):
    pieces = list(random.choice(column.pool)[:12])
    for _ in range(random.randint(0, 3)):
        start = random.randint(0, len(pieces))
        pieces[start : start + random.choice([0, 1, 1, 20])] = [random.choice("%%%_\\")]
    return "".join(pieces)


def random_condition(random, context, columns, depth):
    def deeper():
        return random_condition(random, context, columns, depth - 1)

    if depth and random.random() < 0.6:
        joined = random.choice([operator.and_, operator.or_])(deeper(), deeper())
        return ~joined if random.random() < 0.25 else joined
    column = random.choice(columns)
    value, choice = col(column.name), random.random()
    if choice < 0.1:
        tested = random.choice([value, col("point"), col("point")["y"], col("tags")])
        return random.choice([tested.is_null, tested.is_not_null])()
    if choice < 0.25:
        members = [random_constant(random, column) for _ in range(random.randint(1, 6))]
        return functions.in_list(value, members, negated=random.random() < 0.4)
    if choice < 0.32:
        low, high = random_constant(random, column), random_constant(random, column)
        return value.between(low, high, negated=random.random() < 0.4)
    if choice < 0.4:
        other = random.choice([each for each in columns if each.family == column.family])
        return random.choice(COMPARISONS)(value, col(other.name))
    if choice < 0.7 and column.family == "text":
        pattern = random_pattern(random, column).replace("'", "''")
        schema = context.table("t").logical_plan().to_variant().schema()
        return context.parse_sql_expr(f"{column.name} LIKE '{pattern}'", schema)
    operands = value, random_constant(random, column)
    return random.choice(COMPARISONS)(*operands[:: random.choice([1, 1, -1])])


def random_table(columns):
    """A field of a NULL struct is NULL too, since DataFusion reads whatever lies there."""
    size = len(columns[0].array)
    cycled = TABLE.select(["point", "tags"]).take([row % 60 for row in range(size)])
    point = cycled["point"].combine_chunks()
    nested = {
        "point": pa.StructArray.from_arrays(point.flatten(), ["y"], mask=point.is_null()),
        "tags": cycled["tags"],
    }
    return pa.table({"id": range(size), **nested, **{each.name: each.array for each in columns}})


def compare_random_queries(seed, outcomes):
    random = Random(seed)
    columns = random_columns(random)
    if len(columns[0].array) == 0:
        return
    table = random_table(columns)
    dataset = sluice.Cache().cache(partitions(table, random.randint(1, 3)), schema=table.schema)
    ours, ours_unpushed = context_with(t=dataset), context_with(t=dataset)
    own, own_unpushed = (own_context(table, ours.table("t").schema()) for _ in range(2))
    for each in (ours_unpushed, own_unpushed):  # the rule changes a few of DataFusion's answers
        assert each.remove_optimizer_rule("push_down_filter")
    counts = f"SELECT {', '.join(f'count({name})' for name in table.column_names)} FROM t"
    assert rows(ours, counts) == rows(own, counts), f"seed {seed}"
    for _ in range(20):
        condition = random_condition(random, own, columns, 2)
        try:
            expected = [ids(each.table("t").filter(condition)) for each in (own, own_unpushed)]
        except Exception:
            outcomes["refused"] += 1
            continue
        frames = [each.table("t").filter(condition) for each in (ours, ours_unpushed)]
        assert list(map(ids, frames)) == expected, f"seed {seed}: {condition}"
        outcomes[who_filters(frames[0])] += 1


def test_random_queries_agree_with_pushdown_on_and_off():
    outcomes, seeds = Counter(), count(FIRST_SEED)
    while outcomes.total() < QUERIES:
        compare_random_queries(next(seeds), outcomes)
    assert outcomes["Sluice"] > QUERIES / 4
    assert outcomes["both"] > QUERIES / 20
    assert outcomes["refused"] < QUERIES / 5, outcomes
