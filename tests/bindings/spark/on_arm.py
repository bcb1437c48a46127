"""What `./dev test spark arm` runs. Under qemu each query takes seconds, so there are few."""

from harness import Rows, cached, cycle, rows_scanned


def test_the_aarch64_library_gives_the_answers_of_uncached_spark(spark):
    assert spark._jvm.System.getProperty("os.arch") == "aarch64"
    frame = spark.range(0, 5000, 1, 1).selectExpr(
        "id",
        "nullif(int(id % 101), 100) AS n",
        "CAST(id / 8 AS decimal(15, 2)) AS price",
        "id / 4 AS x",
        f"{cycle(['NULL', repr('apple'), repr('pear')])} AS word",
        "'row ' || id AS text",
        "array(id, NULL) AS list",
    )
    filtered = frame.where("n < 50 AND x > 2.5 AND (word = 'pear' OR text LIKE '%77%')")
    queries = [frame, filtered]
    expected = [Rows(query) for query in queries]
    with cached(frame):
        assert [Rows(query) for query in queries] == expected
        assert rows_scanned(filtered) == len(expected[1]) > 0
