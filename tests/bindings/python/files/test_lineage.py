"""Files are read by column and by need, and never in two versions."""

import os
import shutil
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from sluice import Cache, StorageLevel, col, errors
from sluice._inputs.files import Files
from support import rows, value, write_files

a, b = col("a"), col("b")


@pytest.fixture
def reads(monkeypatch):
    """Each file that is read, with the numbers of its columns."""
    seen, read = [], Files.read

    def note(self, name, columns):
        seen.append((Path(name).name, columns))
        return read(self, name, columns)

    monkeypatch.setattr(Files, "read", note)
    return seen


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "t", {str(i): {"a": [i], "b": [10 * i]} for i in (1, 2)})


@pytest.fixture(params=["path", "dataset", "file system"])
def source(request, folder):
    if request.param == "file system":
        return ds.dataset(
            "t", filesystem=fs.SubTreeFileSystem(str(folder.parent), fs.LocalFileSystem())
        )
    return folder if request.param == "path" else ds.dataset(folder)


def test_a_query_reads_only_the_columns_that_are_not_cached(cache, source, reads):
    dataset = cache.cache(source)
    assert not reads
    assert value(dataset.agg(b=b.sum())) == value(dataset.agg(b=b.sum())) == 30
    assert dataset.count() == 2
    assert [column.memory_bytes > 0 for column in dataset.storage().columns] == [False, True]
    assert rows(dataset.filter(b > 0)) == [(1, 10), (2, 20)]
    assert sorted(reads) == [("1", [0]), ("1", [1]), ("2", [0]), ("2", [1])]


def test_columns_that_are_read_apart_line_up(tmp_path, level, spill_dirs):
    table = pa.table({"a": range(150_000), "b": pa.array(range(150_000)).cast(pa.string())})
    pq.write_table(table, tmp_path / "t", row_group_size=40_001)
    cache = Cache(spill_dirs=spill_dirs)
    dataset = cache.persist(tmp_path / "t", level)
    assert len(dataset.select("a").head()) == 5
    assert dataset.count() == 150_000
    assert rows(dataset.filter(a == 140_000).select("b")) == [("140000",)]
    cache.shrink("1GB")
    assert dataset.to_arrow() == table


def test_a_changed_file_is_never_mixed_with_what_was_cached(cache, source, folder):
    dataset = cache.cache(source)
    assert rows(dataset.select("a")) == [(1,), (2,)]
    write_files(folder, {"2": {"b": [70, 80], "a": [7, 8]}})
    assert rows(dataset.select("a")) == [(1,), (2,)]
    with pytest.raises(errors.SourceChangedError, match="t/2"):
        dataset.to_arrow()
    assert rows(dataset.refresh()) == [(1, 10), (7, 70), (8, 80)]


def test_a_copy_of_the_same_size_and_date_is_a_change(cache, folder):
    dataset = cache.cache(folder)
    dataset.select("a").to_arrow()
    old = (folder / "2").stat()
    while (folder / "2").stat().st_ctime_ns == old.st_ctime_ns:  # until the clock ticks
        shutil.copyfile(folder / "1", folder / "2")
    os.utime(folder / "2", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert (folder / "2").stat().st_size == old.st_size
    with pytest.raises(errors.SourceChangedError):
        dataset.to_arrow()


def test_a_refresh_reads_only_what_is_new_or_changed(cache, folder, reads):
    write_files(folder, {"3": {"a": [3], "b": [30]}})
    dataset = cache.cache(folder)
    large = dataset.filter(a > 1).cache()
    assert rows(large) == [(2, 20), (3, 30)]
    dataset.to_arrow()
    reads.clear()
    (folder / "1").unlink()
    write_files(folder, {"0": {"a": pa.array([9], pa.int8())}, "3": {"a": [4, 5], "b": [0, 0]}})
    assert dataset.count() == 3
    assert rows(dataset.refresh()) == rows(large) == [(9, None), (2, 20), (4, 0), (5, 0)]
    assert {name for name, _ in reads} == {"0", "3"}


def test_a_file_that_is_gone_is_a_change(cache, source, folder):
    dataset = cache.cache(source)
    (folder / "1").unlink()
    with pytest.raises(errors.SourceChangedError, match="t/1"):
        dataset.to_arrow()
    if source is folder:
        assert rows(dataset.refresh()) == [(2, 20)]
    else:
        with pytest.raises(errors.SourceError, match="is gone"):
            dataset.refresh()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("k=2/b", {"a": [2], "c": [3]}, "k=2/b\": the dataset has no column 'c'"),
        ("k=2/b", {"a": [0.5]}, "k=2/b\": column 'a' is double, but the dataset's is int64"),
        ("k=2/j=1/b", {"a": [2]}, "the dataset has no column 'j'"),
        ("k=x/b", {"a": [2]}, r"k=x/b.*'x'"),
        ("k=2/b", b"PAR1", 'k=2/b" is neither'),
    ],
)
def test_a_refresh_that_would_lose_something_changes_nothing(cache, tmp_path, name, content, cause):
    dataset = cache.cache(write_files(tmp_path, {"k=1/a": {"a": [1]}}))
    write_files(tmp_path, {name: content})
    for _ in range(2):
        with pytest.raises(errors.Error, match=cause):
            dataset.refresh()
    assert rows(dataset) == [(1, 1)]
    (tmp_path / name).unlink()
    assert rows(dataset.refresh()) == [(1, 1)]


def test_a_relative_path_outlasts_a_change_of_directory(cache, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    monkeypatch.setenv("HOME", str(folder))
    datasets = [cache.cache(each) for each in ("t/", b"./t", "~")]
    monkeypatch.chdir("/")
    assert [each.refresh().count() for each in datasets] == [2] * 3


def test_any_pyarrow_dataset_has_its_own_rows_and_lineage(cache, tmp_path):
    table = pa.table({"a": range(6), "b": list("uvwxyz")})
    pq.write_table(table, tmp_path / "t", row_group_size=2)
    (tmp_path / "csv" / "7").mkdir(parents=True)
    (tmp_path / "csv" / "7" / "f").write_text("a,b\n1,x\n")
    whole = ds.dataset(tmp_path / "t")
    groups = next(whole.get_fragments()).split_by_row_group()
    for source in [
        whole.filter(ds.field("a") > 3),
        ds.FileSystemDataset(groups[::-2], whole.schema, whole.format, whole.filesystem),
        ds.dataset(tmp_path / "csv", format="csv", partitioning=["k"]),
        ds.dataset(table),
        ds.dataset([whole, whole]),
    ]:
        dataset, expected = cache.cache(source), source.to_table()
        assert dataset.count() == len(expected)
        assert dataset.to_arrow() == dataset.unpersist().to_arrow() == expected


def test_a_lazy_frame_runs_when_its_rows_are_needed(cache, folder):
    frame = pl.scan_parquet(folder / "*").with_columns(
        text=pl.col("a").cast(pl.String),
        kind=pl.col("a").cast(pl.String).cast(pl.Categorical),
        size=pl.lit("S", pl.Enum(["S", "M"])),
    )
    dataset = cache.persist(frame, StorageLevel.MEMORY_ONLY)
    write_files(folder, {"2": {"a": [3], "b": [30]}})
    assert dataset.to_polars().equals(frame.collect())
    assert rows(dataset.unpersist().select("text")) == [("1",), ("3",)]
    with pytest.raises(errors.SourceError, match="conversion"):
        cache.cache(pl.LazyFrame({"a": ["x"]}).cast(pl.Int8)).count()


@pytest.mark.parametrize(
    "step",
    [
        lambda parent: parent.select(b.encoded()),
        lambda parent: parent.group_by("b").agg(a=(a / 7).sum()),
        lambda parent: parent.group_by("b").agg(a=a.sum()).partial(),
    ],
    ids=["encoded", "groups", "partial"],
)
def test_a_callable_that_returns_a_query_has_not_changed(cache, step):
    numbers = pa.array(range(300_000))
    words = pa.array([str(i * 7919 % 3000) for i in range(3000)] * 100)
    result = step(Cache(threads=3).cache(pa.table({"a": numbers, "b": words})))
    dataset = cache.persist([lambda: result], StorageLevel.MEMORY_ONLY, schema=result.schema)
    first = dataset.to_arrow()
    for _ in range(2):
        cache.shrink("1GB")
        assert dataset.to_arrow() == first
    assert dataset.storage().recomputes == 2
