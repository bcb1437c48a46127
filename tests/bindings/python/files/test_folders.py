"""Folders as real programs write them give the right rows, or an error that names the cause."""

import os
from datetime import date, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from sluice import col, errors
from support import rows, write_files

TABLE = pa.table(
    {
        "n": [1, 2, 3, 4],
        "text": ["a b/c=%", None, "é", "é"],
        "year": [2024, 2025, 2025, None],
        "_part": [1, 1, 2, 2],
        "at": [datetime(2024, 1, 1, hour) for hour in range(4)],
    }
)


def with_duckdb(folder, keys, more=""):
    options = f"FORMAT parquet, PARTITION_BY ({', '.join(keys)}){more}"
    duckdb.connect().from_arrow(TABLE).query("t", f"COPY t TO '{folder}' ({options})")


def as_spark(folder, keys):
    """With its timestamps of 96 bits, its checksums, and what a failed task leaves."""
    pq.write_to_dataset(TABLE, folder, keys, use_deprecated_int96_timestamps=True)
    for file in list(folder.rglob("*.parquet")):
        file.with_name(f".{file.name}.crc").write_bytes(b"crc\0")
    for name in "_SUCCESS", "._SUCCESS.crc", "_committed_1":
        (folder / name).touch()
    write_files(folder, {"_temporary/0/part-0.parquet": TABLE})


WRITERS = {
    "pyarrow": lambda folder, keys: pq.write_to_dataset(TABLE, folder, keys),
    "arrow files": lambda folder, keys: ds.write_dataset(
        TABLE, folder, format="ipc", partitioning=keys, partitioning_flavor="hive"
    ),
    "pandas": lambda folder, keys: TABLE.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(
        folder, partition_cols=keys
    ),
    "polars": lambda folder, keys: pl.DataFrame(TABLE).write_parquet(folder, partition_by=keys),
    "duckdb": with_duckdb,
    "duckdb with keys": lambda *where: with_duckdb(*where, ", WRITE_PARTITION_COLUMNS true"),
    "spark": as_spark,
}


@pytest.mark.parametrize("keys", [["year"], ["text", "_part"]], ids="/".join)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_partitioned_folder_has_all_its_rows_and_columns(cache, tmp_path, writer, keys):
    WRITERS[writer](tmp_path / "t", keys)
    dataset = cache.cache(tmp_path / "t")
    assert dataset.count() == 4
    assert rows(dataset.select(keys[-1]).sort(keys[-1])) == rows(TABLE.select(keys[-1:]))
    assert dataset.sort("n").to_arrow().to_pylist() == TABLE.to_pylist()
    assert len(dataset.to_pandas()) == len(dataset.to_polars()) == 4


def test_a_file_is_known_by_its_bytes_and_not_its_name(cache, tmp_path):
    pq.write_table(TABLE, tmp_path / "_a.arrow")
    feather.write_feather(TABLE, tmp_path / "b")
    for name in "_a.arrow", "b":
        dataset = cache.cache(str(tmp_path / name))
        assert (rows(dataset), dataset.storage().name) == (rows(TABLE), name)


def test_a_column_that_only_some_files_have_is_null_in_the_others(cache, tmp_path):
    required = pa.schema([pa.field("old", pa.int8(), nullable=False), ("n", pa.int8())])
    files = {"1": pa.table([[5], [1]], schema=required), "2": {"n": [2], "new": ["x"]}}
    dataset = cache.cache(write_files(tmp_path, files))
    assert rows(dataset.select("new")) == [(None,), ("x",)]
    assert (dataset.columns, rows(dataset)) == (["old", "n", "new"], [(5, 1, None), (None, 2, "x")])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1], pa.int8()), [2**40]),
        ([1], [0.5]),
        (pa.nulls(1), ["a"]),
        (["a"], pa.array(["b"], pa.large_string())),
        (pa.array(["a"], pa.string_view()), ["b"]),
        (pa.array(pd.Categorical(["a"])), pa.array(pd.Categorical(map(str, range(300))))),
        (pa.array(pd.Categorical(["a"])), ["b"]),
        (pa.array([1000], pa.timestamp("ms")), pa.array([1], pa.timestamp("us"))),
        ([["a"]], pa.array([["b"]], pa.large_list(pa.large_string()))),
    ],
)
def test_types_that_drift_are_widened(cache, tmp_path, first, second):
    folder = write_files(tmp_path, {"1": {"x": first}, "2": {"x": second}})
    expected = pa.array(first).to_pylist() + pa.array(second).to_pylist()
    assert cache.cache(folder).to_arrow()["x"].to_pylist() == expected


def test_a_field_that_a_struct_gains_is_null_before(cache, tmp_path):
    folder = write_files(tmp_path, {"1": {"x": [{"a": 1}]}, "2": {"x": [{"a": 2, "b": 3}]}})
    assert rows(cache.cache(folder).select(b=col("x").field("b"))) == [(None,), (3,)]


def test_a_file_of_no_rows_decides_no_type(cache, tmp_path):
    pd.DataFrame({"n": [], "text": []}).to_parquet(tmp_path / "0")  # both are floats
    assert cache.cache(tmp_path).count() == 0
    write_files(tmp_path, {"1": {"n": [2**60 + 1], "text": ["a"]}})
    dataset = cache.cache(tmp_path)
    pd.DataFrame({"n": [], "text": []}).to_parquet(tmp_path / "2")
    assert rows(dataset.refresh()) == [(2**60 + 1, "a")]


def test_frames_with_other_dtypes_and_indexes_come_back_as_one(cache, tmp_path):
    pd.DataFrame({"n": pd.array([1], "Int64")}).to_parquet(tmp_path / "1")
    pd.DataFrame({"n": [0.5]}).to_parquet(tmp_path / "2")
    dataset = cache.cache(tmp_path)
    pd.DataFrame({"n": [7.0, 8.0, 9.0]}, [5, 1, 2]).to_parquet(tmp_path / "3")
    assert dataset.refresh().to_pandas()["n"].tolist() == [1, 0.5, 7, 8, 9]


def test_a_name_is_only_a_name(cache, tmp_path):
    columns = {name: [i] for i, name in enumerate(["a.b", ".c", "a", "", "*", "x[0]"])}
    folder = write_files(tmp_path / "k=1" / "é [1]*", {"x=2.parquet": columns})
    for source in folder, ds.dataset(folder):
        assert cache.cache(source).to_arrow().to_pydict() == columns


def test_a_schema_gives_the_columns_and_the_types_of_keys(cache, tmp_path):
    schema = pa.schema({"zip": pa.string(), "day": pa.date32(), "n": pa.int8()})
    dataset = cache.cache(tmp_path, schema=schema)
    assert dataset.count() == 0
    write_files(tmp_path, {"zip=007/day=2024-02-29/a": {"n": [1], "other": [2]}})
    assert rows(dataset.refresh()) == [("007", date(2024, 2, 29), 1)]
    write_files(tmp_path, {"large": {"n": [1000]}})
    with pytest.raises(errors.SourceError, match=r"large.*1000"):
        dataset.refresh().to_arrow()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b", {"n": ["1"]}, r"'n' is int64 in file .*/a\", but string in file .*/b\""),
        ("b", pa.table([[1], [2]], ["n", "n"]), "/b\" has several columns named 'n'"),
        ("b.parquet", b"", 'b.parquet" is neither'),
        ("b.parquet", b"PAR1 and no footer yet", 'b.parquet" is neither'),
        ("notes.csv", b"n\n1\n", r"(?s)notes.csv\" is neither.*pyarrow.dataset"),
        ("_delta_log/0.json", b"{}", "Delta table"),
        ("inner/_delta_log/0.json", b"{}", 'inner" is a Delta table'),
        (".hoodie/hoodie.properties", b"", "Hudi table"),
    ],
)
def test_a_file_that_cannot_be_read_with_the_others_is_named(cache, tmp_path, name, content, cause):
    with pytest.raises(errors.Error, match=cause):
        cache.cache(write_files(tmp_path, {"a": {"n": [1]}, name: content}))


def test_a_path_with_nothing_to_read_says_so(cache, tmp_path):
    (tmp_path / "_SUCCESS").touch()
    causes = {tmp_path: "has no files", tmp_path / "*.parquet": "no such file", "": "empty path"}
    for path, cause in (causes | {"scheme://bucket": "not a local path"}).items():
        with pytest.raises(errors.Error, match=cause):
            cache.cache(path)


@pytest.mark.parametrize("make", [lambda path: path.symlink_to("nowhere"), os.mkfifo])
def test_a_broken_link_or_a_pipe_is_not_passed_over(cache, tmp_path, make):
    make(write_files(tmp_path, {"a": {"n": [1]}}) / "b")
    with pytest.raises(errors.SourceError, match='/b"'):
        cache.cache(tmp_path)


@pytest.mark.parametrize("target", ["day=1", "day=1/a", ".", ".."])
def test_a_link_does_not_give_rows_twice(cache, tmp_path, target):
    folder = write_files(tmp_path / "t", {"day=1/a": {"n": [1]}})
    (folder / "latest").symlink_to(target)
    with pytest.raises(errors.SourceError, match=r'latest" is a link.*twice'):
        cache.cache(folder)


def test_a_link_to_rows_that_are_not_listed_is_followed(cache, tmp_path):
    write_files(tmp_path, {"t/.blobs/a": {"n": [1]}, "elsewhere/b": {"n": [2]}})
    (tmp_path / "t/a").symlink_to(".blobs/a")
    (tmp_path / "t/b").symlink_to("../elsewhere")
    (tmp_path / "link").symlink_to("t")
    assert rows(cache.cache(tmp_path / "link")) == [(1,), (2,)]


def test_sparks_end_of_time_does_not_wrap_around(cache, tmp_path):
    table = pa.table({"until": [datetime(9999, 12, 31), datetime(1, 1, 1, microsecond=1)]})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert cache.cache(tmp_path).to_arrow() == table


def test_damage_inside_a_file_names_it(cache, tmp_path):
    file = write_files(tmp_path, {"a": {"n": range(1000)}}) / "a"
    file.write_bytes(b"PAR1" + b"\xff" * 100 + file.read_bytes()[104:])
    with pytest.raises(errors.SourceError, match=r'cannot read ".*/a"') as caught:
        cache.cache(tmp_path).to_arrow()
    assert isinstance(caught.value.__cause__, (OSError, pa.ArrowException))
