"""Saved datasets and batches."""

import numpy as np
import pyarrow as pa
import pytest

import sluice
from sluice import col, errors
from support import assert_identical, partitions


@pytest.fixture(scope="module")
def table():
    numbers = np.arange(140_000)
    return pa.table({"n": numbers, "text": (numbers * 7919 % 10_007).astype(str)})


@pytest.fixture
def path(cache, table, tmp_path):
    cache.cache(partitions(table, 2), schema=table.schema).save(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_saved_file_opens_at_every_level(table, path, level, spill_dirs):
    dataset = sluice.Cache(spill_dirs=spill_dirs).open(path, level)
    assert dataset.storage_level == level
    assert_identical(dataset, table)
    assert_identical(dataset.unpersist(), table)


def test_a_query_reads_only_what_it_needs_of_the_file(cache, path):
    seen = cache.open(path).filter(col("n") == 5).select("n").explain()
    assert (seen.columns, seen.chunks_from_disk) == (("n",), 1)


def test_a_cancelled_save_leaves_the_old_file(cache, table, path):
    with pytest.raises(errors.CancelledError):
        cache.cache(table.slice(1)).save(path, progress=lambda at: False)
    assert list(path.parent.iterdir()) == [path]
    assert_identical(cache.open(path), table)


def test_a_damaged_file_is_an_error_that_names_it(cache, path):
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for damaged in b"", b"PAR1" * 100, whole[:-1], whole[: len(whole) // 2], flipped:
        path.write_bytes(damaged)
        with pytest.raises(errors.CorruptError, match=path.name):
            cache.open(path).explain()


def test_a_damaged_batch_is_an_error_or_still_right(cache, table):
    (batch,) = cache.encode(table.slice(0, 100))
    whole, refused = batch.to_bytes(), 0
    for position in range(len(whole)):
        flipped = bytearray(whole)
        flipped[position] ^= 0x10
        try:
            assert_identical(cache.open_batch(flipped), table.slice(0, 100))
        except (errors.CorruptError, errors.UnsupportedError):
            refused += 1
        with pytest.raises(errors.CorruptError):
            cache.open_batch(whole[:position])
    assert refused > len(whole) / 2
