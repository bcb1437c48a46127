"""Every Spark SQL type, by every way into the cache and out of it."""

import pytest
from harness import (
    LEVELS,
    VERSION,
    Rows,
    builder_of,
    cached,
    columnar_output,
    columnar_rows,
    cycle,
    rows_scanned,
    setting,
    since,
)
from pyspark.ml.linalg import Vectors
from pyspark.sql.functions import col

POINT = "X'0101000000000000000000F03F0000000000000040'"

# For each type, a lower value and a higher one.
ORDERED = {
    "boolean": ["false", "true"],
    "byte": ["-128Y", "127Y"],
    "short": ["-32768S", "32767S"],
    "int": ["-2147483648", "2147483647"],
    "long": ["-5L", "9223372036854775807L"],
    "float": ["0.1F", "3.4e38F"],
    "double": ["-0.0D", "1e-300D"],
    "decimal9": ["-9999999.99", "1234567.89"],
    "decimal18": ["-99999999999999.9999", "12345678901234.5678"],
    "decimal19": ["-999999999999999999.9", "922337203685477580.8"],
    "decimal38": [f"-{'9' * 28}.{'9' * 10}", f"{'1' * 28}.{'0' * 10}"],
    "string": ["''", "'naïve 🌊'"],
    "binary": ["X'00'", "X'FF80'"],
    "date": ["DATE'0001-01-01'", "DATE'9999-12-31'"],
    "time": ["TIME'00:00:00'", "TIME'23:59:59.999999'"],
    "timestamp": ["TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP'2262-04-12 00:00:00'"],
    "timestamp_ntz": ["TIMESTAMP_NTZ'1582-10-10 00:00:00'", "TIMESTAMP_NTZ'2024-02-29 12:00:00'"],
    "year_month": ["INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL '100-0' YEAR TO MONTH"],
    "day_time": ["INTERVAL '-1 2:3:4.5' DAY TO SECOND", "INTERVAL '9 0:0:0' DAY TO SECOND"],
}
OTHERS = {
    "char": ["CAST('ab' AS char(2))"],
    "varchar": ["CAST('ab' AS varchar(9))"],
    "collated": ["'a' COLLATE UTF8_LCASE", "'A' COLLATE UTF8_LCASE"],
    "variant": ["""parse_json('{"a": [1, "b", null]}')""", "parse_json(string(id))"],
    "array": ["array()", "array(id, NULL)", "sequence(0, id % 9)"],
    "arrays": ["array(array(string(id), NULL), NULL, array())"],
    "map": ["map()", "map(string(id), 1.5, 'k', NULL)"],
    "struct": ["named_struct('a', id, 'b', IF(id % 5 = 0, NULL, named_struct('c', string(id))))"],
    "deep": ["array(named_struct('m', map(array(id), named_struct('v', 1.5D))), NULL)"],
    "variants": ["array(named_struct('m', map(array(id), parse_json('1'))), NULL)"],
}
NOT_IN_PARQUET = {
    "void": ["NULL"],
    "voids": ["array(NULL, NULL)"],
    "interval": ["make_interval(1, 2, 3, 4, 5, 6, 7.5)", "make_interval(0, -1, 0, int(id))"],
    "intervals": ["array(make_interval(1), NULL)"],
    "empty_struct": ["struct()"],
    "geometry": [f"st_geomfromwkb({POINT})"],
    "geography": [f"st_geogfromwkb({POINT})"],
}
SINCE = {
    "collated": (4, 0),
    "variant": (4, 0),
    "variants": (4, 0),
    "time": (4, 1),
    "geometry": (4, 2),
    "geography": (4, 2),
}
ORDERED, OTHERS, NOT_IN_PARQUET = (
    {name: values for name, values in types.items() if SINCE.get(name, VERSION) <= VERSION}
    for types in (ORDERED, OTHERS, NOT_IN_PARQUET)
)


def table(spark, types):
    columns = (f"{cycle([*values, 'NULL'])} AS `{name}`" for name, values in types.items())
    return spark.range(0, 5000, 1, 2).selectExpr("id", *columns)


def is_built_from_columns(frame):
    builder = builder_of(frame)
    plan = builder.cachedPlan()
    return plan.supportsColumnar() and builder.serializer().supportsColumnarInput(plan.output())


def check_round_trip(frame, levels=LEVELS):
    expected = Rows(frame)
    for level in levels:
        with cached(frame, level):
            assert Rows(frame) == expected, level
            assert columnar_rows(frame) == expected, level


@pytest.mark.smoke
def test_every_type_comes_back_from_rows(spark):
    check_round_trip(table(spark, ORDERED | OTHERS | NOT_IN_PARQUET))


def test_flat_types_come_back_without_the_nested_ones(spark):
    """They take a quicker way into rows. Four times over, their null bits need two words."""
    flat = {name: ORDERED[name] for name in ORDERED if name not in ("decimal19", "decimal38")}
    flat |= {"void": ["NULL"], "growing": ["repeat('x', id % 19)", "repeat('y', id)", "'z'"]}
    frame = table(spark, {f"{name}{n}": flat[name] for n in range(4) for name in flat})
    check_round_trip(frame, LEVELS[:1])


# The types that Sluice takes as columns.
AS_COLUMNS = ORDERED | OTHERS if VERSION >= (4, 1) else ORDERED


@pytest.mark.smoke
def test_every_type_comes_back_from_parquet_vectors(spark, tmp_path):
    rows = table(spark, AS_COLUMNS).selectExpr("*", "id DIV 2500 AS part")
    rows.write.partitionBy("part").parquet(str(tmp_path / "t"))
    frame = spark.read.parquet(str(tmp_path / "t"))
    with setting(spark, "spark.sql.variant.pushVariantIntoScan", "false"):  # It would make rows.
        check_round_trip(frame, LEVELS[:1])
        with cached(frame):
            assert is_built_from_columns(frame)


@since(4, 1)
def test_a_cache_is_built_from_the_columns_of_another(spark):
    frame = table(spark, ORDERED | OTHERS | NOT_IN_PARQUET)
    turned = frame.select(*reversed(frame.columns))
    expected = Rows(turned)
    with columnar_output(spark), cached(frame), cached(turned):
        assert is_built_from_columns(turned)
        assert Rows(turned) == expected


@pytest.mark.smoke
@pytest.mark.parametrize(
    "types",
    [ORDERED, {"void": ["NULL"]}, ORDERED | OTHERS | NOT_IN_PARQUET],
    ids=["flat", "void", "all"],
)
def test_every_type_is_cached_after_an_adaptive_shuffle(spark, types):
    check_round_trip(table(spark, types).sort("id"), LEVELS[:1])


def test_rows_are_read_without_generated_code(spark):
    with setting(spark, "spark.sql.codegen.factoryMode", "NO_CODEGEN"):
        check_round_trip(table(spark, ORDERED | OTHERS), LEVELS[:1])


def test_a_user_defined_type_comes_back(spark):
    vectors = [Vectors.dense(1, 2), None, Vectors.sparse(9, {4: 0.5})]
    frame = spark.createDataFrame([(n, v, [v]) for n, v in enumerate(vectors)], ["n", "v", "vs"])
    check_round_trip(frame, LEVELS[:1])
    check_round_trip(frame.sort("n"), LEVELS[:1])


@pytest.mark.smoke
def test_the_kernels_compare_every_ordered_type(spark):
    frame = table(spark, ORDERED)
    predicates = [
        predicate
        for name, (low, high) in ORDERED.items()
        for predicate in (f"`{name}` > {low}", f"`{name}` IN ({low}, NULL) OR `{name}` > {high}")
    ]
    queries = {p: frame.where(p).select("id") for p in predicates}
    expected = {p: Rows(query) for p, query in queries.items()}
    with cached(frame):
        for predicate, query in queries.items():
            assert Rows(query) == expected[predicate], predicate
            assert rows_scanned(query) == len(expected[predicate]) > 0, predicate


def test_nested_values_are_filtered_and_tested_for_null(spark):
    types = OTHERS | NOT_IN_PARQUET
    frame = table(spark, types)
    tests = [f"`{name}` IS NOT NULL" for name in types if name != "void"]
    queries = [frame.where(" AND ".join(tests)), frame.where("id IN (0, 1, 1024, 4999)")]
    expected = [Rows(query) for query in queries]
    with cached(frame):
        assert [Rows(query) for query in queries] == expected
        assert [rows_scanned(query) for query in queries] == [len(rows) for rows in expected]


@pytest.fixture
def without_a_form(spark):
    nanos = ["CAST('2024-01-01 00:00:00.123456789' AS timestamp_ntz(9))"]
    return table(spark, {"nanos": nanos, "x": ["1D", "double('NaN')"]} | ORDERED | OTHERS)


@since(4, 3)
def test_a_type_without_a_form_goes_to_sparks_serializer(without_a_form):
    # Spark pads a NULL of this type in more than one way, so its bits cannot be compared.
    query = without_a_form.withColumn("nanos", col("nanos").cast("string"))
    expected = Rows(query)
    for level in LEVELS:
        with cached(without_a_form, level, by_sluice=False):
            assert Rows(query) == expected, level


@since(4, 3)
def test_sparks_serializer_is_not_allowed_to_skip_nan(without_a_form):
    query = without_a_form.where("x > 2 AND id < 2500").select("id")
    expected = Rows(query)
    with cached(without_a_form, by_sluice=False):
        assert Rows(query) == expected
        assert 0 < len(expected) < rows_scanned(query) == 2500
