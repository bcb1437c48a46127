"""Appends and the rolling window, from Python."""

import subprocess
import sys
from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from sluice import col, errors, row_id
from support import ROOT, cached, rows, write_files

MORE = pa.table({"day": [2], "text": ["b"]})


@pytest.fixture
def dataset(cache, tmp_path):
    """Its columns are a string and an int32, in another order than those of MORE."""
    return cache.cache(write_files(tmp_path / "t", {"day=1/a": {"text": ["a"]}}))


SOURCES = {
    "table": lambda *_: MORE,
    "same schema": lambda dataset, _: MORE.select(["text", "day"]).cast(dataset.schema),
    "reader": lambda *_: MORE.to_reader(),
    "filtered pandas": lambda *_: MORE.to_pandas().set_axis(["x"]),
    "categories": lambda *_: pd.DataFrame({"day": [2], "text": pd.Categorical(["b"])}),
    "polars": lambda *_: pl.DataFrame(MORE),
    "lazy": lambda *_: pl.DataFrame(MORE).lazy(),
    "duckdb": lambda *_: duckdb.sql("SELECT 2 AS day, 'b' AS text"),
    "pyarrow dataset": lambda *_: ds.dataset(MORE),
    "itself": lambda dataset, _: dataset.select(day=col("day") + 1, text=col("text").fill_null("")),
    "folder": lambda _, new: write_files(new, {"day=2/b": {"text": ["b"]}}),
    "file": lambda _, new: write_files(new, {"day=2/b": {"text": ["b"]}}) / "day=2/b",
    "day": lambda _, new: write_files(new, {"day=9/day=2/b": {"text": ["b"]}}) / "day=9/day=2",
    "file under another key": lambda _, new: write_files(new, {"run=7/b": MORE}) / "run=7/b",
}


@pytest.mark.parametrize("kind", SOURCES)
def test_any_source_is_appended_by_name_and_outlasts_a_refresh(dataset, tmp_path, kind):
    assert dataset.append(SOURCES[kind](dataset, tmp_path / "new")) is dataset
    expected = [("a", 1), ("a" if kind == "itself" else "b", 2)]
    assert rows(dataset) == rows(dataset.refresh()) == expected


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"day": [2]}, "no columns named 'text'"),
        ({"day": [2], "text": ["b"], "more": [1]}, "has no column 'more'"),
        ({"day": ["2"], "text": ["b"]}, "'day' is string, but the dataset's is int32"),
        ({"day": [2.5], "text": ["b"]}, "'day' is double"),
        ({"day": [2**40], "text": ["b"]}, "1099511627776"),
    ],
)
def test_rows_that_do_not_fit_are_refused(dataset, tmp_path, columns, cause):
    for source in pa.table(columns), write_files(tmp_path / "new", {"b": columns}):
        with pytest.raises(errors.Error, match=cause):
            dataset.append(source)
    assert rows(dataset) == [("a", 1)]


@pytest.mark.parametrize(
    ("first", "more"),
    [
        (pa.array([1], pa.timestamp("ms")), pa.array([2_000_000], pa.timestamp("ns"))),
        (pa.array([1], pa.duration("s")), pa.array([2000], pa.duration("ms"))),
        (pa.array([{"a": 1}]), pa.array([{"a": 2}], pa.struct({"a": pa.int8()}))),
        (pa.array([[1]]), pa.array([[2]], pa.list_(pa.int8()))),
    ],
)
def test_values_that_fit_are_appended_in_the_datasets_type(cache, first, more):
    dataset = cached(cache, x=first).append(pa.table({"x": more}))
    assert dataset.to_arrow()["x"].to_pylist() == first.to_pylist() + more.to_pylist()


def test_a_time_is_not_rounded_to_fit(cache):
    dataset = cached(cache, x=pa.array([1], pa.timestamp("ms")))
    with pytest.raises(errors.TypeMismatchError, match="lose data"):
        dataset.append(pa.table({"x": pa.array([1], pa.timestamp("ns"))}))


def test_a_frame_needs_no_index_to_join_one_that_was_filtered(cache):
    dataset = cache.cache(pd.DataFrame({"x": [1, 2, 3]}, [5, 1, 2]))
    assert dataset.append(pd.DataFrame({"x": [4]})).to_pandas()["x"].tolist() == [1, 2, 3, 4]


def test_a_key_is_appended_to_categories(cache, tmp_path):
    dataset = cache.cache(pd.DataFrame({"shop": pd.Categorical(["Lima"]), "n": [1]}))
    dataset.append(write_files(tmp_path, {"shop=Oslo/a": {"n": [2]}}))
    assert rows(dataset) == [("Lima", 1), ("Oslo", 2)]


def test_rows_without_an_order_cannot_spoil_that_of_categories(cache):
    sizes = pd.DataFrame({"x": pd.Categorical(["L", "S"], ["S", "L"], ordered=True)})
    dataset = cache.cache(sizes)
    for values in ["L", "S"], pd.Categorical(["L", "S"]):
        with pytest.raises(errors.TypeMismatchError, match="'x' has no order"):
            dataset.append(pd.DataFrame({"x": values}))
    assert rows(dataset.append(sizes).sort("x")) == [("S",), ("S",), ("L",), ("L",)]


def test_a_file_of_the_datasets_own_folder_is_left_to_refresh(dataset, tmp_path):
    folder = write_files(tmp_path / "t", {"day=2/b": {"text": ["b"]}})
    for path in folder, folder / "day=2/b":
        with pytest.raises(errors.InvalidError, match=r"refresh\(\)"):
            dataset.append(path)
    with pytest.raises(errors.TypeMismatchError, match="Arrow data"):
        dataset.append({"day": [2]})


@pytest.mark.parametrize("failure", [ZeroDivisionError(), KeyboardInterrupt()], ids=repr)
def test_an_append_that_fails_adds_nothing(dataset, failure):
    def batches():
        yield pa.record_batch({"day": [2] * 70_000, "text": ["b"] * 70_000})
        raise failure

    with pytest.raises((errors.SourceError, KeyboardInterrupt)) as caught:
        dataset.append(pa.RecordBatchReader.from_batches(MORE.schema, batches()))
    assert failure in (caught.value, caught.value.__cause__)
    with pytest.raises(errors.CancelledError):
        dataset.append(pa.concat_tables([MORE] * 3), progress=lambda _: False)
    assert rows(dataset.append(MORE)) == [("a", 1), ("b", 2)]


def test_an_open_scan_does_not_see_an_append_and_a_cached_query_does(cache):
    dataset = cached(cache, 3, n=[1, 2, 3])
    odd = dataset.filter(col("n") % 2 == 1).cache()
    assert odd.count() == 2
    reader = pa.RecordBatchReader.from_stream(dataset)
    dataset.append(pa.table({"n": [5]}))
    assert (len(reader.read_all()), dataset.count(), odd.count()) == (3, 4, 3)


def test_a_window_keeps_nulls_and_holds_for_files_that_come_later(cache, tmp_path):
    days = [date(2024, 1, day) for day in (1, 2, 3)]
    dataset = cache.cache(write_files(tmp_path, {"a": {"day": [*days, None]}}))
    assert dataset.drop_before("day", "2024-01-02") is dataset
    assert rows(dataset) == [(days[1],), (days[2],), (None,)]
    write_files(tmp_path, {"b": {"day": days}})
    assert rows(dataset.refresh().drop_before(0, days[2])) == [(days[2],), (None,), (days[2],)]
    for column, bound in ("dya", days[0]), ("day", None), ("day", 1.5), ("day", col("day")):
        with pytest.raises(errors.Error):
            dataset.drop_before(column, bound)
    assert dataset.count() == 3


def test_a_mapped_file_grows_rolls_and_is_saved_over_itself(cache, tmp_path):
    cached(cache, 2, n=range(200_000)).save(tmp_path / "file", compress=False)
    dataset, other = (cache.open(tmp_path / "file", mmap=True) for _ in range(2))
    dataset.append(pa.table({"n": [-1]})).drop_before("n", 199_998)
    dataset.append(pa.table({"n": [7]})).save(tmp_path / "file", compress=False)
    assert other.to_arrow()["n"].to_pylist() == list(range(200_000))
    assert rows(dataset) == rows(other.refresh()) == [(199_998,), (199_999,), (7,)]
    with pytest.raises(errors.InvalidError, match="open the file again"):
        dataset.refresh()


@pytest.mark.parametrize("way", ["renamed", "query", "taken", "linked, then backed up"])
def test_a_refresh_does_not_double_appended_rows_that_were_saved(cache, tmp_path, way):
    own, other = tmp_path / "own", tmp_path / "other"
    cached(cache, n=[1]).save(own)
    dataset = cache.open(own).append(pa.table({"n": [2]}))
    if way == "renamed":
        dataset.save(other)
        other.rename(own)
    elif way == "query":
        dataset.filter(col("n") > 0).save(own)
    elif way == "taken":
        dataset.take(dataset.select(row_id()).to_arrow()["row_id"].to_pylist()).save(own)
    else:
        (tmp_path / "link").symlink_to(own)
        dataset.save(tmp_path / "link")
        dataset.save(other, compress=False)
    with pytest.raises(errors.InvalidError, match="open the file again"):
        dataset.refresh()
    assert rows(dataset) == rows(cache.open(own)) == [(1,), (2,)]


def test_a_backup_of_appended_rows_does_not_stop_a_refresh(cache, tmp_path):
    cached(cache, n=[1]).save(tmp_path / "own")
    dataset = cache.open(tmp_path / "own").append(pa.table({"n": [2]}))
    dataset.save(tmp_path / "backup")
    cached(cache, n=[7]).save(tmp_path / "own")
    assert rows(dataset.refresh()) == [(7,), (2,)]


def test_the_example_goes_from_a_folder_to_two_processes():
    command = [sys.executable, ROOT / "examples/daily.py"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "Three days, of which only cents and day are read:"
    days = [tuple(map(int, line.split())) for line in lines if line.replace(" ", "").isdigit()]
    assert days == [(day, 30_000, 3_000_000 * day + 4_485_000) for day in (1, 2, 3, 3, 4, 5)]
    assert lines[-2:] == [
        "Lima took 16,455,000 cents, with 0 bytes of chunks in private memory",
        "Oslo took 16,485,000 cents, with 0 bytes of chunks in private memory",
    ]
