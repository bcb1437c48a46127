"""What the kernels filter, and what they must leave to Spark."""

import pytest
from harness import VERSION, Rows, cached, columnar_rows, cycle, rows_scanned, scan_of, setting
from pyspark.sql.functions import col

ROWS = 200_000
WORDS = ["'apple'", "'Apple'", "'apple  '", "'pear'", "''", "NULL"]
MANY = ", ".join(str(3 * n) for n in range(40))

PUSHED = [
    "n < 3 AND word = 'pear'",
    "n < 3 OR word = 'pear'",
    "NOT (n > 3 AND word <=> 'pear') AND id < 5000",
    "5 > n",
    "n = m",
    "n <=> m",
    "word > text AND id < 5000",
    f"n IN ({MANY}, NULL)",
    f"n NOT IN ({MANY})",
    f"word IN ('pear', {', '.join(repr(str(n)) for n in range(20))})",
    "text LIKE 'row 12%'",
    "text LIKE '%99'",
    "text LIKE '%w 77%'",
    "word LIKE '%' AND contains(word, '') AND id < 5000",
    " OR ".join(f"id = {7 * n}" for n in range(300)),
]

# Each with the weaker predicate that the kernels apply in its place.
PARTLY_PUSHED = {
    "id < 900 AND n % 2 = 0": "id < 900 AND n IS NOT NULL",
    "(id < 900 AND n % 2 = 0) OR id = 5000": "id < 900 OR id = 5000",
    "id < 900 OR n % 50 = 0": "true",
    "NOT (id < 900 AND n % 2 = 0)": "true",
    f"zero NOT IN ({MANY})": "true",
    "rand(7) < 0.5 AND n < 3": "true",
}
COLLATED = {
    "folded = 'APPLE'": "folded IS NOT NULL",
    "folded IN ('APPLE', 'PEAR')": "true",
    "startswith(folded, 'A')": "folded IS NOT NULL",
    "trimmed = 'apple'": "trimmed IS NOT NULL",
    "word COLLATE UTF8_LCASE = 'APPLE'": "true",
}
if VERSION >= (4, 0):
    PARTLY_PUSHED |= COLLATED


def collate(name):
    return f"COLLATE {name}" if VERSION >= (4, 0) else ""


@pytest.fixture
def frame(spark):
    """Two partitions, of two batches each."""
    return spark.range(0, ROWS, 1, 2).selectExpr(
        "id",
        "nullif(int(id % 101), 100) AS n",
        "nullif(int(id % 97), 3) AS m",
        "'row ' || id AS text",
        f"{cycle(WORDS)} AS word",
        f"{cycle(WORDS)} {collate('UTF8_LCASE')} AS folded",
        f"{cycle(WORDS)} {collate('UTF8_BINARY_RTRIM')} AS trimmed",
        f"{cycle(['-0.0D', '0.0D', '1D'])} AS zero",
    )


def rows_in_batches_read(frame):
    scan = scan_of(frame)
    scan.execute().count()
    return scan.metrics().apply("numOutputRows").value()


def test_spark_sees_only_the_rows_that_pass(frame):
    queries = {p: frame.where(p).select("text", "n") for p in PUSHED}
    expected = {p: Rows(query) for p, query in queries.items()}
    with cached(frame):
        for predicate, query in queries.items():
            assert Rows(query) == expected[predicate], predicate
            assert rows_scanned(query) == len(expected[predicate]), predicate


def test_what_might_differ_is_left_to_spark(frame):
    expected = {p: Rows(frame.where(p).select("id")) for p in PARTLY_PUSHED}
    scanned = {p: frame.where(p).count() for p in set(PARTLY_PUSHED.values())}
    with cached(frame):
        for predicate, weaker in PARTLY_PUSHED.items():
            query = frame.where(predicate).select("id")
            assert Rows(query) == expected[predicate], predicate
            assert rows_scanned(query) == scanned[weaker], predicate


def test_a_predicate_too_deep_for_the_library_is_answered(frame):
    predicate = col("id") == 0
    for n in range(1, 140):
        predicate = (predicate & (col("n") != n)) | (col("id") == 3 * n)
    query = frame.where(predicate).select("id")
    expected = Rows(query)
    with cached(frame):
        assert Rows(query) == expected


def test_statistics_skip_batches(frame):
    with cached(frame):
        assert rows_in_batches_read(frame.where("id = 5")) == 65_536
        assert rows_in_batches_read(frame.where("id < 0")) == 0
        assert rows_in_batches_read(frame.where("n = 5")) == ROWS


def test_columnar_output_is_filtered_too(frame):
    query = frame.where("n = 5")
    expected = Rows(query)
    with cached(frame):
        assert columnar_rows(query) == expected


def test_pushdown_follows_sparks_switch_for_pruning(spark, frame):
    pruning = "spark.sql.inMemoryColumnarStorage.partitionPruning"
    with cached(frame), setting(spark, pruning, "false"):
        assert rows_scanned(frame.where("id = 5")) == ROWS
        assert frame.where("id = 5").count() == 1


def test_columns_are_found_under_any_name_and_in_any_order(frame):
    left, right = frame.where("id < 50").alias("l"), frame.where("n = 7").alias("r")
    queries = [
        frame.select("word", "id", "word"),
        frame.toDF(*"abcdefgh").where("b = 7").select("d", "a"),
        left.join(right, "id").select("l.text", "r.word").sort("text"),
        frame.selectExpr("count(*)"),
    ]
    expected = [Rows(query) for query in queries]
    with cached(frame):
        assert [Rows(query) for query in queries] == expected
