"""Each mistake raises a sluice.Error that names it, at once, and leaves the cache usable."""

import pyarrow as pa
import pytest

import sluice
from sluice import StorageLevel, col, count, row_id
from sluice.errors import (
    DiskError,
    InvalidError,
    NumericOverflowError,
    SourceError,
    TypeMismatchError,
    UnknownColumnError,
    UnsupportedError,
)
from support import rows, value

TABLE = pa.table({"number": [1, 2**63 - 1], "word": ["a", "b"]})
number, word = col("number"), col("word")

BAD_QUERIES = [
    (UnknownColumnError, "missing", lambda d: d.filter(col("missing") > 1)),
    (UnknownColumnError, "missing", lambda d: d.select("missing")),
    (UnknownColumnError, "missing", lambda d: d.group_by("missing")),
    (UnknownColumnError, "missing", lambda d: d.agg(n=col("missing").sum())),
    (UnknownColumnError, "2", lambda d: d.select(2)),
    (UnknownColumnError, "2", lambda d: d.filter(col(2).is_null())),
    (InvalidError, "index", lambda d: d.select(-1)),
    (InvalidError, "NUL", lambda d: d.select("number\0")),
    (InvalidError, "Unicode", lambda d: d.filter(word == "\ud800")),
    (TypeMismatchError, "word", lambda d: d.filter(word > 1)),
    (TypeMismatchError, "number", lambda d: d.filter(number == word)),
    (TypeMismatchError, "number", lambda d: d.filter(number)),
    (TypeMismatchError, "number", lambda d: d.filter(number.is_in([1, "a"]))),
    (TypeMismatchError, "number", lambda d: d.filter(number.is_in(pa.array(["a"])))),
    (TypeMismatchError, "number", lambda d: d.filter(number.starts_with("1"))),
    (TypeMismatchError, "word", lambda d: d.agg(n=word.sum())),
    (TypeMismatchError, "list", lambda d: d.filter(number == [1])),
    (TypeMismatchError, "str", lambda d: d.filter(word.is_in("ab"))),
    (TypeMismatchError, "str", lambda d: d.filter("number > 1")),
    (TypeMismatchError, "float", lambda d: d.select(1.5)),
    (TypeMismatchError, "Aggregate", lambda d: d.select(n=count())),
    (TypeMismatchError, "aggregate", lambda d: d.agg(n=number)),
    (InvalidError, "truth value", lambda d: d.filter(0 < number < 2)),
    (InvalidError, "needs a name", lambda d: d.select(number + 1)),
    (InvalidError, "needs a column", lambda d: d.select()),
    (InvalidError, "needs an aggregate", lambda d: d.agg()),
    (InvalidError, "encoded", lambda d: d.filter(word.encoded() == "a")),
    (InvalidError, "limit", lambda d: d.limit(-1)),
    (InvalidError, "threads", lambda d: d.options(threads=0)),
    (TypeMismatchError, "progress", lambda d: d.options(progress=True)),
    (UnsupportedError, "follow limit", lambda d: d.limit(1).filter(number > 1)),
    (InvalidError, "take", lambda d: d.filter(number > 1).take([0])),
    (InvalidError, "row id", lambda d: d.take([-1])),
    (TypeMismatchError, "row ids", lambda d: d.take(pa.array([0, None]))),
    (TypeMismatchError, "row ids", lambda d: d.take(pa.array([0.0]))),
    (InvalidError, "aggregates", lambda d: d.partial()),
    (TypeMismatchError, "partial 0", lambda d: d.agg(n=count()).merge([TABLE])),
    (UnsupportedError, "replica", lambda d: d.persist(StorageLevel(memory=True, replication=2))),
    (UnsupportedError, "director", lambda d: d.persist(StorageLevel.DISK_ONLY_2)),
    (TypeMismatchError, "StorageLevel", lambda d: d.persist("MEMORY_ONLY")),
]


@pytest.mark.parametrize(("error", "message", "mistake"), BAD_QUERIES)
def test_a_bad_query_is_refused_before_anything_is_read(cache, error, message, mistake):
    dataset = cache.cache(TABLE)
    with pytest.raises(error, match=message):
        mistake(dataset)
    assert dataset.storage().rows == 0
    assert rows(dataset) == rows(TABLE)


def persisted(cache, partition):
    return cache.cache([partition], schema=TABLE.schema)


BAD_CALLS = [
    (InvalidError, "memory_limit", lambda c: sluice.Cache(memory_limit=-1)),
    (TypeMismatchError, "disk_limit", lambda c: sluice.Cache(disk_limit=1e9)),
    (InvalidError, "isa", lambda c: sluice.Cache(isa="mmx")),
    (UnsupportedError, "avx2|neon", lambda c: [sluice.Cache(isa=isa) for isa in ("avx2", "neon")]),
    (InvalidError, "zip", lambda c: sluice.Cache(disabled=["zip"])),
    (TypeMismatchError, "spill_dirs", lambda c: sluice.Cache(spill_dirs="spill")),
    (InvalidError, "replication", lambda c: StorageLevel(disk=True, replication=0)),
    (TypeMismatchError, "__arrow_c_stream__", lambda c: c.cache({"x": [1]})),
    (TypeMismatchError, "callable", lambda c: c.cache([TABLE], schema=TABLE.schema)),
    (InvalidError, "schema", lambda c: c.cache([lambda: TABLE])),
    (InvalidError, "schema", lambda c: c.cache(TABLE, schema=TABLE.schema)),
    (sluice.Error, "struct", lambda c: c.cache(TABLE["number"])),
    (SourceError, "partition 0.*NoneType", lambda c: persisted(c, lambda: None).count()),
    (
        TypeMismatchError,
        "partition 0",
        lambda c: persisted(c, lambda: TABLE.select([1, 0])).count(),
    ),
    (InvalidError, "row", lambda c: pa.table(c.cache(TABLE).take([2]))),
    (InvalidError, "row", lambda c: c.cache(TABLE).take([2]).count()),
    (UnsupportedError, "batch", lambda c: c.encode(TABLE)[0].explain()),
    (TypeMismatchError, "bytes", lambda c: c.open_batch(100)),
    (DiskError, "missing", lambda c: c.open("missing")),
    (DiskError, "missing", lambda c: c.cache(TABLE).save("missing/saved")),
]


@pytest.mark.parametrize(("error", "message", "mistake"), BAD_CALLS)
def test_a_bad_call_is_refused(cache, error, message, mistake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        mistake(cache)
    assert rows(cache.cache(TABLE)) == rows(TABLE)


def test_overflow_is_an_error_only_in_a_selected_row(cache):
    dataset = cache.cache(TABLE)
    pa.table(dataset.select(row_id()))
    scratch = cache.storage().scratch_bytes
    for action in (
        lambda: pa.table(dataset.select(next=number + 1)),
        lambda: pa.table(dataset.agg(total=(number * 2).sum())),
        lambda: dataset.filter(number * number > 0).count(),
    ):
        with pytest.raises(NumericOverflowError):
            action()
    assert cache.storage().scratch_bytes == scratch
    assert value(dataset.filter(word == "a").select(next=number + 1)) == 2
