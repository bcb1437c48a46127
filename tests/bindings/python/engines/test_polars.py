"""Polars gives the same answers over a dataset as over its own frame, and Sluice does the work."""

import functools
import itertools
import math
import operator
import os
import random
import subprocess
import sys
import threading
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest
from polars import col
from polars.testing import assert_frame_equal

import sluice
from pairings import TYPES
from pushdown import AWKWARD, NOON, NOON_IN_NANOSECONDS, ROWS, ascending, record_scans
from sluice.polars import scan
from sluice.polars._reader import Reader
from support import partitions

FRAME = pl.DataFrame(AWKWARD).with_columns(
    grade=col("kind").cast(pl.String).cast(pl.Enum(["w", "v", "u"])),
    span=col("moment") - NOON,
)

ENGINES = pytest.mark.parametrize("engine", ["in-memory", "streaming"])

PUSHED = [
    col("i") == 1,
    col("i") != 2**53,
    col("i") > 1.5,
    pl.lit(1) >= col("i"),
    col("i") < col("j"),
    col("i").eq_missing(col("j")),
    col("i").ne_missing(1),
    col("i").is_null(),
    col("i").is_in(pl.Series([1, 2]).implode()),
    col("i").is_in([1, 2**63 - 1, None]),
    *(col("j").is_between(1, 3, closed) for closed in ["both", "left", "right", "none"]),
    col("small") >= 0,
    col("big") > 2**63,
    col("x") > 1,
    col("x") == 0,
    col("x") == math.nan,
    col("x") < math.inf,
    col("x").is_in([0.0, math.nan]),
    col("single") > 0.1,
    col("single") == 0.1,
    col("price") > 1,
    col("price") < Decimal("1.005"),
    col("price").is_in([Decimal("0.05")]),
    col("price").is_between(0, Decimal("1.00")),
    col("small") < col("j"),
    col("flag"),
    col("flag") | (col("j") > 1),
    col("flag") & (col("j") > 1),
    col("text") > "ab",
    col("text") == "it's\n",
    col("text").is_in(["", "é"]),
    col("text").str.starts_with("a"),
    col("text").str.ends_with("b"),
    col("text").str.contains("r t", literal=True),
    col("text").str.contains("r t"),
    col("text").str.contains("^a|é$|^b$"),
    col("text").str.contains(r"'s$|\.|ring"),
    col("kind").cast(pl.String).str.contains("u|w"),
    col("kind") == "v",
    col("kind") > "v",
    col("kind").is_in(["u", "w"]),
    col("grade") == "v",
    col("blob") > b"\x00",
    col("day") < date(2020, 6, 2),
    col("day").is_in([date(1969, 12, 31)]),
    col("clock") >= time(12),
    col("moment") > NOON,
    col("fine") == pl.lit(NOON_IN_NANOSECONDS + 1).cast(pl.Datetime("ns")),
    col("day") < pl.lit(2**31 - 1).cast(pl.Date),
    col("span") > timedelta(0),
    col("zoned") == pl.lit(NOON.replace(tzinfo=UTC)).dt.convert_time_zone("Europe/Paris"),
    col("text").str.starts_with(pl.lit(None, pl.String)),
    col("moment") >= NOON + timedelta(microseconds=1),
    col("fine") > NOON,
    col("tags").is_not_null(),
]

NOT_PUSHED = [
    col("j") % 2 == 0,
    col("i") + 1 > 0,  # wraps
    (col("j") & 1) == 1,
    col("i").cast(pl.Float64) == 2**53,
    col("i") > col("x"),
    col("i").is_in([]),
    col("i").is_in([None]),
    col("i").is_in([1, None], nulls_equal=True),
    col("j").is_in(col("tags")),
    col("small") > 1000,
    col("x").is_nan(),
    col("price") > 0.05,
    col("text").str.contains("^a.$"),
    *map(col("text").str.contains, ["", "a|", "(?i)A", "[a|b]", r"\bb", r"a\|b", "a+b", "a$b"]),
    col("text").str.contains(pl.lit(None, pl.String)),
    col("i").cast(pl.Int8, strict=False).is_null(),
    col("small").cast(pl.UInt64, strict=False).is_null(),
    col("big").cast(pl.Int64, strict=False) > 0,
    col("price").cast(pl.Decimal(9, 1)) == 1,
    col("price").cast(pl.Decimal(2, 2), strict=False).is_null(),
    col("grade").cast(pl.String) > "u",
    col("text").str.starts_with(col("text")),
    col("grade") > "v",
    col("day") > NOON,
    col("point").struct.field("y") == 1,
    col("tags") == [1, 2],
    col("flag") ^ (col("j") > 1),
    (col("j") == 1) | (col("j") % 2 == 0),
]


@pytest.fixture(scope="module")
def lazy():
    return scan(sluice.Cache().cache(FRAME))


def assert_agrees(lazy, query, **options):
    actual = query(lazy).collect(**options)
    assert_frame_equal(actual, query(FRAME.lazy()).collect(), check_exact=True)
    return actual


@pytest.mark.parametrize("predicate", PUSHED, ids=str)
def test_sluice_evaluates(lazy, predicate, monkeypatch):
    scans = record_scans(monkeypatch)
    for condition in predicate, ~predicate:
        kept = assert_agrees(lazy, lambda frame, by=condition: frame.filter(by).select("id"))
        assert scans.pop().count() == len(kept) < ROWS


@pytest.mark.parametrize("predicate", NOT_PUSHED, ids=str)
def test_polars_applies_what_sluice_cannot(lazy, predicate):
    for condition in predicate, ~predicate:
        assert_agrees(lazy, lambda frame, by=condition: frame.filter(by).select("id"))


@pytest.mark.parametrize(
    "kin",
    [
        ["i", "small", "big", "x", "single", "price", "flag"],
        ["day", "moment", "fine", "zoned"],
        ["text", "kind", "grade", "blob"],
    ],
)
def test_different_types_meet_as_they_do_in_polars(lazy, kin):
    compared = 0
    for ours, theirs in itertools.permutations(kin, 2):
        values = FRAME[theirs].head(11).drop_nulls()
        operands = [col(theirs), *(pl.lit(value, values.dtype) for value in values.tail(2))]
        predicates = [test(col(ours), x) for test in (operator.eq, operator.gt) for x in operands]
        for predicate in *predicates, col(ours).is_in(values.to_list()):
            try:
                expected = FRAME.filter(predicate)["id"]
            except pl.exceptions.PolarsError:
                continue
            assert lazy.filter(predicate).select("id").collect()["id"].equals(expected), predicate
            compared += 1
    assert compared > len(kin) ** 2


def test_a_conjunction_is_shared_between_them(lazy, monkeypatch):
    scans = record_scans(monkeypatch)
    kept = assert_agrees(lazy, lambda frame: frame.filter(col("id") < 100, col("id") % 2 == 0))
    assert (scans.pop().count(), len(kept)) == (100, 50)


def random_filter(rng, depth):
    if depth == 0:
        return rng.choice(rng.choice([PUSHED, PUSHED, NOT_PUSHED]))
    join = rng.choice([operator.and_, operator.or_, operator.or_])
    both = join(random_filter(rng, depth - 1), random_filter(rng, depth - 1))
    return ~both if rng.random() < 0.3 else both


def random_query(rng):
    """Steps that keep the rows' order, and then one that gives an order of its own."""
    first, second = (random_filter(rng, rng.randint(0, 3)) for _ in range(2))
    offset, length = rng.randint(-ROWS, ROWS), rng.choice([None, 0, 3, 700, 2 * ROWS])
    names = rng.sample(FRAME.columns[1:], rng.randint(0, 4))
    key, descending = rng.choice(["x", "price", "zoned", "text", "i", "day"]), rng.random() < 0.5
    middle = [
        lambda t: t.filter(first),
        lambda t: t.filter(second),
        lambda t: t.slice(offset, length),
        lambda t: t.with_row_index().with_columns(id=col("id") + col("index")).drop("index"),
    ]
    last = [
        lambda t: t.select("id", *names),
        lambda t: t.select(pl.len()),
        lambda t: t.sort(key, "id", descending=descending).head(9).select("id", *names),
        lambda t: t.group_by(key).agg(pl.len(), total=col("price").sum()).sort(key),
        lambda t: t.join(t.filter(col("j") == 1).head(3), key, "semi").sort("id"),
    ]
    steps = [*rng.sample(middle, rng.randint(0, 3)), rng.choice(last)]
    return lambda table: functools.reduce(pl.LazyFrame.pipe, steps, table)


@pytest.fixture(scope="module")
def in_pieces():
    """With strings that are not views, in several batches."""
    table = AWKWARD
    for name in "grade", "span":
        column = pa.table(FRAME.select(name))
        table = table.append_column(column.field(0), column[0])
    return scan(sluice.Cache(threads=3).cache(partitions(table, 7), schema=table.schema))


@pytest.mark.parametrize("number", range(int(os.environ.get("SLUICE_QUERIES", 100))))
def test_random_queries_with_pushdown_and_without(in_pieces, number):
    rng = random.Random(f"{os.environ.get('SLUICE_SEED')} {number}")
    query, engine = random_query(rng), rng.choice(["in-memory", "streaming"])
    expected = query(FRAME.lazy()).collect(engine=engine)
    for optimizations in pl.QueryOptFlags(), pl.QueryOptFlags.none():
        found = query(in_pieces).collect(engine=engine, optimizations=optimizations)
        assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize("terms", [50, 600])
@pytest.mark.parametrize("join", [operator.and_, operator.or_])
def test_a_long_chain(lazy, join, terms):
    compare = operator.ne if join is operator.and_ else operator.eq
    predicate = functools.reduce(join, (compare(col("id"), 3 * n) for n in range(terms)))
    assert_agrees(lazy, lambda frame: frame.filter(predicate).select("id"))


QUERIES = {
    "everything": lambda t: t,
    "count": lambda t: t.select(pl.len()),
    "no columns": lambda t: t.drop(pl.all()),
    "only row numbers": lambda t: t.with_row_index().select("index"),
    "the first row numbers": lambda t: t.with_row_index().head(5).select("index"),
    "no rows": lambda t: t.filter(col("id") < 0),
    "head, then filter": lambda t: t.head(10).filter(col("j") > 1),
    "filter, then head": lambda t: t.filter(col("j") > 1).head(10),
    "row numbers": lambda t: t.with_row_index().filter(col("j") > 1).select("index", "text"),
    "top": lambda t: t.sort("id", descending=True).head(3),
    "above the mean": lambda t: t.filter(col("id") > col("id").mean()).select("text", "id"),
    "groups": lambda t: t.group_by("x").agg(col("price").sum(), pl.len()).sort("x"),
    **{
        f"{how} join": lambda t, how=how: (
            t.filter(col("id") < 40)
            .select("id", "x")
            .join(t.filter(col("text") == "ab", col("j") == 1).select("x", other="id"), "x", how)
            .sort(pl.all())
        )
        for how in ["inner", "left", "full", "semi", "anti"]
    },
}


@ENGINES
@pytest.mark.parametrize("name", QUERIES)
def test_whole_queries(lazy, name, engine):
    assert_agrees(lazy, QUERIES[name], engine=engine)


@pytest.mark.parametrize(
    ("column", "bound"), [("number", 9), ("day", date(1970, 1, 10)), ("name", "000009")]
)
def test_a_filter_under_a_join_reads_two_columns_of_one_batch(cache, column, bound):
    dataset = cache.cache(ascending(batches=3))
    dataset.count()
    other = pl.LazyFrame({"wanted": pl.Series([8, 9, 10], dtype=pl.Int32)})
    joined = scan(dataset).join(other, on="wanted").filter(col(column) < bound).select("wanted")
    assert joined.collect().rows() == [(8,)]
    assert dataset.storage().hits == 2


def test_the_planner_knows_the_rows_of_a_dataset_once_it_is_built(cache):
    dataset = cache.cache(ascending(batches=3))
    large, small = scan(dataset), pl.LazyFrame({"wanted": pl.Series([8], dtype=pl.Int32)})
    assert "ESTIMATED ROWS" not in large.explain()
    assert dataset.storage().rows == 0
    dataset.count()
    assert "ESTIMATED ROWS: 196608" in large.explain()
    assert "BUILD SIDE: PreferRight" in large.join(small, "wanted").explain(engine="streaming")
    assert "BUILD SIDE: PreferLeft" in small.join(large, "wanted").explain(engine="streaming")
    assert large.select(pl.len()).collect().item() == 196_608
    assert scan(dataset.filter(sluice.col("number") < 5)).select(pl.len()).collect().item() == 5


def test_a_slice_reads_only_its_batch(cache):
    dataset = cache.cache(ascending(batches=3))
    dataset.count()
    assert scan(dataset).select("number").slice(70_000, 1).collect().item() == 70_000
    assert scan(dataset).select("number").tail(1).collect().item() == 196_607
    assert dataset.storage().hits == 2


def test_a_frame_sees_the_rows_of_each_collect(cache):
    source = [pa.table({"n": [1, 2]})]
    dataset = cache.cache([lambda: source[0]], schema=source[0].schema)
    queries = [scan(dataset).select(each) for each in (pl.len(), col("n").sum())]
    dataset.count()
    assert [each.collect().item() for each in queries] == [2, 3]
    source[0] = pa.table({"n": [1, 2, 4]})
    dataset.refresh()
    assert [each.collect().item() for each in queries] == [3, 7]


def test_strings_reach_polars_in_one_copy_that_outlives_the_cache():
    texts = pa.array([f"{n:0100}" for n in range(10)] * 1000)
    frame = scan(sluice.Cache().cache(pa.table({"text": texts}))).collect()
    views = pa.table(frame)["text"]
    assert views.to_pylist() == texts.to_pylist()
    assert sum(buffer.size for chunk in views.chunks for buffer in chunk.buffers()[2:]) == 1000


def test_the_types_that_polars_converts_are_filtered_alike(cache):
    table = pa.table(
        {
            "seconds": pa.array([0, 1, None], pa.timestamp("s")),
            "date64": pa.array([0, 86_400_000, None], pa.date64()),
            "time32": pa.array([0, 1, None], pa.time32("s")),
            "half": pa.array([0.5, 1.0, None], pa.float16()),
            "fixed": pa.array([b"a", b"b", None], pa.binary(1)),
            "codes": pa.array([5, 7, None]).dictionary_encode(),
            "ordered": pa.DictionaryArray.from_arrays([0, 1, None], ["b", "a"], ordered=True),
        }
    )
    frame, lazy = pl.DataFrame(table), scan(cache.cache(table))
    for column in frame:
        predicate = col(column.name) > column[0]
        assert_frame_equal(lazy.filter(predicate).collect(), frame.filter(predicate))


@ENGINES
@pytest.mark.parametrize("most", [0, 9])
def test_a_filter_may_call_python_or_feed_a_top_k(lazy, most, engine):
    lock = threading.Lock()  # which cannot be pickled

    def is_odd(ids):
        with lock:
            return ids % 2 == 1

    odd = col("id").map_batches(is_odd, pl.Boolean, is_elementwise=True)
    assert_agrees(lazy, lambda t: t.filter(odd, col("id") < most).sort("id").head(3), engine=engine)


def test_a_name_is_never_taken_for_a_pattern(cache):
    frame = pl.DataFrame({"n": [1, 2, 3], "^.*$": [4, 5, 6], "*": [7, 8, 9]})
    lazy = scan(cache.cache(frame))
    assert lazy.filter(col("n") > 1, col("n") % 2 == 0).collect().rows() == [(2, 5, 8)]


@ENGINES
def test_any_result_can_be_scanned(cache, engine):
    dataset = cache.cache(FRAME)
    doubled = dataset.filter(sluice.col("id") < 9).select("grade", id=sluice.col("id") * 2)
    groups = dataset.group_by("grade").agg(id=sluice.col("id").min())
    for result in [
        doubled,
        doubled.limit(5),
        groups,
        groups.limit(10),
        groups.merge([groups.partial()]),
        dataset.agg(id=sluice.count()),
        dataset.take(dataset.select(sluice.row_id()).limit(7)),
        dataset.select("id", sluice.col("text").encoded()),
    ]:
        for query in [
            lambda t: t.sort("id"),
            lambda t: t.filter(col("id") > 1).select("id").sort("id"),
            lambda t: t.head(2).select(pl.len()),
            lambda t: t.with_row_index().select("index"),
        ]:
            expected = query(pl.DataFrame(result).lazy()).collect()
            assert_frame_equal(query(scan(result)).collect(engine=engine), expected)


@ENGINES
def test_rows_that_change_after_they_are_counted_wait_for_the_next_collect(
    cache, engine, monkeypatch
):
    dataset = cache.cache(pl.DataFrame({"id": range(10)}))
    last, count = scan(dataset).tail(2), Reader.n_rows_in_file

    def count_and_roll(reader, limit=None):
        rows = count(reader, limit)
        dataset.append(pl.DataFrame({"id": [10]})).drop_before("id", 5)
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(Reader, "n_rows_in_file", count_and_roll)
        assert last.collect(engine=engine)["id"].to_list() == [8, 9]
    assert last.collect(engine=engine)["id"].to_list() == [9, 10]


def test_only_a_result_can_be_scanned():
    with pytest.raises(sluice.errors.TypeMismatchError, match="a dataset or a query"):
        scan(FRAME)


@ENGINES
def test_no_column_is_read_when_polars_asks_for_none(cache, engine):
    dataset = cache.cache(ascending(batches=2))
    numbered = scan(dataset).with_row_index().select("index").collect(engine=engine)
    assert numbered["index"].to_list() == list(range(2 * 65_536))
    assert dataset.storage().hits == 0


@ENGINES
@pytest.mark.parametrize(
    ("constant", "passes"),
    [
        (pl.lit(None, pl.Boolean), False),
        (pl.lit(None) | pl.lit(None, pl.Boolean), False),
        (pl.lit(None, pl.Int8) > 1, False),
        (pl.lit(None, pl.Float64).is_nan(), False),
        (pl.lit("a").str.contains("b+"), False),
        (pl.lit("a").str.contains("a+"), True),
    ],
    ids=str,
)
def test_a_constant_in_a_filter_holds_for_every_row(cache, constant, passes, engine):
    lazy = scan(cache.cache(pl.DataFrame({"id": range(200_000)})))
    for predicate, rows in (constant, 200_000), ((col("id") > 0) & constant, 199_999):
        assert lazy.filter(predicate).collect(engine=engine).height == (rows if passes else 0)


@pytest.fixture(scope="module")
def types():
    """Polars' own frame, and the same over a dataset."""
    grade = pl.Series(TYPES["label"]).cast(pl.String).cast(pl.Enum(["c", "a", "b"]))
    graded = pa.table(grade.to_frame("grade"))
    table = TYPES.append_column(graded.field(0), graded[0])
    return pl.DataFrame(table), scan(sluice.Cache().cache(table))


def outcome(lazy, predicate, engine):
    try:
        return lazy.filter(predicate).select("id").collect(engine=engine)["id"].to_list()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return "refused"


@ENGINES
@pytest.mark.parametrize(
    "predicate",
    [
        col("paris") == col("new_york"),
        col("paris") > datetime(1970, 1, 1, tzinfo=UTC),
        (col("id") < 0) & (col("paris") < col("tokyo_ms")),
        col("grade") == b"a",
        col("label") != b"a",
        col("grade") < "z",
        col("text") > pl.lit("b", pl.Enum(["c", "a", "b"])),
        col("text").str.starts_with(pl.lit(b"a")),
        col("day") == col("text"),
        col("day").is_between(pl.lit("1970-01-01"), pl.lit("1970-01-02")),
    ],
    ids=str,
)
def test_what_polars_refuses_is_refused(types, predicate, engine):
    frame, lazy = types
    assert outcome(lazy, predicate, engine) == outcome(frame.lazy(), predicate, engine) == "refused"


@pytest.mark.parametrize(
    "predicate",
    [col("rank") < "b", col("rank") >= "bb", col("level") > 1, col("grade") != "z"],
    ids=str,
)
def test_an_ordered_dictionary_is_compared_as_polars_compares_it(types, predicate):
    frame, lazy = types
    assert outcome(lazy, predicate, "auto") == frame.filter(predicate)["id"].to_list() != []


CONSTANTS = [
    *[None, True, 0, 1, -1, 2**24 + 1, 2**53 + 1, 2**64, 0.1, 1.5, math.nan, Decimal("1.005")],
    *["a", "z", "1", "1970-01-01", "00:00:01", b"a", b"ab"],
    *[date(1970, 1, 2), datetime(1970, 1, 2), datetime(1970, 1, 2, tzinfo=UTC)],
    *[time(0, 0, 1), timedelta(seconds=1)],
]
TESTS = [
    *[operator.eq, operator.ne, operator.lt, operator.ge, pl.Expr.eq_missing],
    lambda value, other: other > value,
    lambda value, other: value.is_between(other, other),
    lambda value, other: value.is_in(other.implode()),
]


@pytest.mark.parametrize("name", [*TYPES.column_names, "grade"])
def test_each_type_meets_constants_and_columns_of_every_kind(types, name):
    frame, lazy = types
    rng = random.Random(name)
    values = frame[name].head(6)
    plain = values.to_physical() if values.dtype.is_temporal() else values
    own = [pl.lit(value, plain.dtype).cast(values.dtype) for value in plain]
    others = [*map(pl.lit, rng.sample(CONSTANTS, 16)), *map(col, rng.sample(frame.columns, 10))]
    for other in own + others:
        predicate = rng.choice(TESTS)(col(name), other)
        engine = rng.choice(["in-memory", "streaming"])
        expected = outcome(frame.lazy(), predicate, engine)
        assert outcome(lazy, predicate, engine) == expected, predicate


def test_a_failure_of_the_source_reaches_the_caller(cache):
    def fail():
        raise OSError("the file has gone")

    lazy = scan(cache.cache([lambda: AWKWARD, fail], schema=AWKWARD.schema))
    with pytest.raises(sluice.errors.SourceError, match="the file has gone"):
        lazy.collect()


def test_pyarrow_is_not_needed():
    program = """
import sys
import threading
sys.modules["pyarrow"] = None
import polars as pl, sluice.polars
lazy = sluice.polars.scan(sluice.Cache().cache(pl.DataFrame({"n": [1, 2, 3]})))
print(lazy.filter(pl.col("n").is_in([2, 3])).sum().collect().item())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "5\n"
