"""What was given to Sluice is taken as it was at the call."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sluice
from sluice import col, row_id
from support import assert_identical, rows, value

x = col("x")


def test_edits_to_a_frame_do_not_show(cache):
    frame = pd.DataFrame(
        {
            "int": [1, 2],
            "float": [0.5, np.nan],
            "masked": pd.array([1, None], "Int64"),
            "arrow": pd.array([1, None], "int64[pyarrow]"),
            "kind": pd.Categorical(["a", "b"], ordered=True),
            "time": pd.to_datetime(["2020-01-01", "2021-01-01"], utc=True),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "text": ["a", "b"],
        }
    )
    expected = pa.table(frame.copy())
    dataset = cache.cache(frame)
    for position in range(frame.shape[1]):
        frame.iloc[0, position] = frame.iloc[1, position]
    frame.loc[1, "int"] = 7
    frame["float"] *= 2
    assert_identical(dataset, expected)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda array: pd.DataFrame({"x": array}, copy=False),
        lambda array: pd.DataFrame({"x": array.view("M8[ns]")}, copy=False),
        lambda array: pd.DataFrame({"x": pd.arrays.IntegerArray(array, array < 0)}, copy=False),
        lambda array: pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(pa.array(array))}),
        lambda array: pd.DataFrame(
            {"x": pd.Categorical.from_codes([0, 1, 2], pd.Index(array, copy=False))}
        ),
        lambda array: pd.DataFrame(index=pd.Index(array, copy=False, name="x")),
    ],
    ids=["numbers", "times", "masked", "arrow", "categories", "index"],
)
def test_edits_to_the_array_behind_a_frame_do_not_show(cache, wrap):
    array = np.array([1, 5, 9])
    dataset = cache.cache(wrap(array))
    array += 1
    assert pa.table(dataset)["x"].cast(pa.int64()).to_pylist() == [1, 5, 9]


@pytest.mark.parametrize("wrap", [pa.table, pa.record_batch, pl.DataFrame])
def test_a_large_table_is_not_read_until_an_action(cache, wrap):
    assert cache.cache(wrap({"x": np.zeros(2**24, np.int64)})).storage().rows == 0


def test_arrow_data_and_a_frames_text_are_not_copied(cache):
    table = pa.table({"x": range(100_000)})
    frame = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(table["x"].cast(pa.string()))})
    before = pa.total_allocated_bytes()
    datasets = cache.cache(table), cache.cache(frame)
    assert pa.total_allocated_bytes() < before + 10_000
    assert [dataset.count() for dataset in datasets] == [100_000] * 2


@pytest.mark.parametrize("kind", ["int8", "uint16", "float32", "int64", "M8[us]"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda array: pa.array(array, mask=np.arange(20) == 12)[11:14],
        lambda array: pa.table({"x": array})[11:12],
        lambda array: pa.record_batch({"x": pa.array(array, mask=np.arange(20) == 12)})[11:14],
        lambda array: pd.Series(array[11:12], copy=False),
        lambda array: pl.Series(array)[11:12],
    ],
)
def test_edits_to_the_values_of_is_in_do_not_show(cache, wrap, kind):
    array = np.arange(20).astype(kind)
    dataset, values = cache.cache(pa.table({"x": array.copy(), "row": range(20)})), wrap(array)
    wanted = x.is_in(values)
    array[:] = array[0]
    expected = [(11,), (13,)] if len(values) > 1 else [(11,)]
    assert rows(dataset.filter(wanted).select("row")) == expected


def test_edits_to_row_ids_partials_and_partitions_do_not_show(cache):
    table = pa.table({"x": [1, 2, 3]})
    partitions = [lambda: table]
    dataset = cache.cache(partitions, schema=table.schema)
    partitions.append(partitions[0])
    ids = pa.table(dataset.select(row_id()))["row_id"].to_numpy().copy()
    query, counts = dataset.agg(n=sluice.count()), np.array([3])
    taken = dataset.take(pa.array(ids))
    merged = query.merge([pa.table([counts], schema=pa.schema(query.partial()))])
    ids[:], counts[:] = ids[0], 100
    assert (rows(taken), value(merged)) == (rows(table), 3)


def test_a_busy_duckdb_connection_refuses_and_no_row_is_lost(cache):
    connection = duckdb.connect()
    dataset = cache.cache(connection.sql("FROM range(300000)"))
    with pytest.raises(duckdb.Error, match="open result"):
        connection.execute("SELECT 1")
    assert dataset.count() == 300_000
    assert connection.execute("SELECT 1").fetchall() == [(1,)]
