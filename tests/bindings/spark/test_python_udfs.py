"""From 4.2 on, Spark gives a Python UDF the columns of a cache that offers them."""

import pandas as pd
import pytest
from harness import cached, setting, since
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql.functions import col, pandas_udf, udf

pytestmark = pytest.mark.filterwarnings(
    "ignore:PySpark does not yet fully support pandas", "ignore:distutils Version classes"
)


def check_udf(frame, function):
    expected = frame.withColumn("y", function("id")).collect()
    with cached(frame):
        assert frame.withColumn("y", function("id")).collect() == expected


@pytest.mark.parametrize(
    "value", ["NULL", pytest.param("string(id) COLLATE UTF8_LCASE", marks=since(4, 0))]
)
def test_a_udf_passes_on_a_void_or_a_collated_string(spark, value):
    check_udf(spark.range(0, 9, 1, 1).selectExpr("id", f"{value} AS x"), udf(abs, "long"))


@pytest.mark.smoke
def test_a_udf_passes_on_a_vector(spark):
    rows = [(1, Vectors.dense(1, 2)), (2, None), (3, Vectors.sparse(9, {4: 0.5}))]
    check_udf(spark.createDataFrame(rows, ["id", "x"]), udf(abs, "long"))


def test_a_udf_returns_a_vector(spark):
    check_udf(spark.range(0, 9, 1, 1), udf(lambda n: Vectors.dense(n, 1), VectorUDT()))


@pytest.mark.parametrize(
    ("limit", "value"),
    [("maxRecordsPerBatch", 1000), pytest.param("maxBytesPerBatch", 8000, marks=since(4, 0))],
)
def test_a_pandas_udf_gets_batches_of_the_size_that_is_set(spark, limit, value):
    @pandas_udf("long")
    def batch_size(ids: pd.Series) -> pd.Series:
        return ids * 0 + len(ids)

    frame = spark.range(0, 20_000, 1, 1)
    with setting(spark, f"spark.sql.execution.arrow.{limit}", value), cached(frame):
        for argument in (col("id"), col("id") + 1):
            sizes = frame.select(batch_size(argument).alias("n"))
            assert 900 < sizes.selectExpr("max(n)").first()[0] <= 1000
