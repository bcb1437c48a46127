"""Values that have broken other columnar systems."""

import pytest
from harness import LEVELS, Rows, cached, cycle, long, rows_scanned

NAN, INF = "double('NaN')", "double('inf')"
M = "9" * 38
LONG = "repeat('z', 300)"

# The type, the values, and predicates that the kernels must answer by themselves.
CASES = {
    "nan": ("double", ["1", NAN], ["x > 2", f"x = {NAN}", "x != 1", f"x < {NAN}"]),
    "nan first": ("float", [f"-{NAN}", "1"], ["x > 2", "x IN (float('NaN'), 3F)", "x != 1"]),
    "zeros": ("double", ["-0.0D", "0.0D"], ["x = 0", "x < 0", "x NOT IN (-0.0D, 1D)"]),
    "null logic": (
        "int",
        ["1", "2", "NULL"],
        ["NOT (x = 1)", "x NOT IN (1, 3)", "x IN (1, NULL)", "x IS NOT NULL", "NOT (x <=> 1)"],
    ),
    "null beside the minimum": ("long", ["NULL", str(-(2**63)), "-1"], ["x < -1", "x IS NULL"]),
    "long extremes": ("long", [str(-(2**63)), str(2**63 - 1), "1"], ["x > 1", "x <= 0"]),
    "byte extremes": ("byte", ["-128", "127"], ["x < 0", "x = 127"]),
    "steps": ("int", ["100", "102", "104"], ["x = 101", "x < 99", "x <= 101", "x = 356"]),
    "decimals": ("decimal(5,2)", ["-123.45", "1.00"], ["x = 1", "x < 1.01", "x < -123.45"]),
    "discounts": ("decimal(15,2)", ["0.05", "0.06", "0.07"], ["x BETWEEN 0.05 AND 0.06"]),
    "wide decimals": ("decimal(38,0)", [M, M, f"-{M}"], [f"x = {M}", "x < 0"]),
    "an exception among decimal floats": (
        "double",
        ["1.25D"] * 1022 + ["pi()", "NULL"],
        ["x = 1.25", "x > 1.251", "x = 1.251"],
    ),
    "float extremes": (
        "double",
        ["0.1D", f"{2**63}D", f"-{2**63}D", "1e308", "4.9e-324", INF, f"-{INF}"],
        ["x = 0.1", "x > 0", f"x >= {INF}"],
    ),
    **{
        f"null after {n} booleans": ("boolean", ["true"] * n + ["NULL"], ["x", "x IS NULL"])
        for n in (63, 64, 65)
    },
    "only nulls": ("long", ["NULL", "NULL"], ["x = 0", "x IS NULL"]),
    "long strings": (
        "string",
        [f"{LONG} || 'a'", "''", f"{LONG} || 'b'"],
        [f"x > {LONG} || 'a'", f"x = {LONG}", f"startswith(x, {LONG})"],
    ),
    "invalid text": (
        "string",
        ["string(X'FF00')", "'é'", "string(X'C3')"],
        ["x > 'é'", "startswith(x, string(X'C3'))", "contains(x, string(X'00'))"],
    ),
}

# Spark casts the column for these, or needs no scan, so they are its to answer.
LEFT_TO_SPARK = {
    "null logic": ["x NOT IN (1, NULL)"],
    "steps": ["x > 100.5"],
    "decimals": ["x < 1.005", "x = 1.005"],
    "discounts": ["x BETWEEN 0.05D AND 0.07D"],
}


def repeated(spark, sql_type, values):
    """Three partitions of several vectors and a tail: all the values, the first, and the last.

    The statistics of the last two decide most predicates without a scan.
    """
    rows = 2100
    x = f"IF(id < {rows}, {cycle(values)}, IF(id < {2 * rows}, {values[0]}, {values[-1]}))"
    return spark.range(0, 3 * rows, 1, 3).selectExpr("id", f"CAST({x} AS {sql_type}) AS x")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("levels", [LEVELS[:1], long(LEVELS[1:])], ids=["default", "others"])
def test_answers_match_uncached_spark(spark, name, levels):
    sql_type, values, predicates = CASES[name]
    frame = repeated(spark, sql_type, values)
    queries = {p: frame.where(p) for p in ["true", *predicates, *LEFT_TO_SPARK.get(name, [])]}
    expected = {p: Rows(query) for p, query in queries.items()}
    for level in levels:
        with cached(frame, level):
            assert {p: Rows(query) for p, query in queries.items()} == expected, level
            scanned = {p: rows_scanned(queries[p]) for p in predicates}
            assert scanned == {p: len(expected[p]) for p in predicates}


@pytest.mark.smoke
def test_aggregates_match_uncached_spark(spark):
    frame = spark.range(0, 3000, 1, 2).selectExpr(
        f"{cycle(['-0.0D', '0.0D', '1D', NAN, 'NULL'])} AS f",
        f"{cycle([str(2**63 - 1), '1'])} AS n",
        f"{cycle([M, f'-{M}'])} AS d",
        f"{LONG} || id AS s",
    )
    sums = "min(f)", "max(f)", "count(f)", "sum(decimal(n % 1000))", "try_sum(n)", "try_sum(d)"
    queries = [frame.selectExpr(*sums, "min(s)", "max(s)"), frame.groupBy("f").count().sort("f")]
    expected = [Rows(query) for query in queries]
    with cached(frame):
        assert [Rows(query) for query in queries] == expected
