"""Laziness, lineage, levels and budgets, as a Python program meets them."""

import gc
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import sluice
from sluice import StorageLevel, col, errors, row_id
from support import LEVELS, assert_identical, rows, value

PARTITION_ROWS = 100_000
x = col("x")


class Numbers:
    """Four partitions of numbers that do not compress, which log each time they are opened."""

    def __init__(self):
        numbers = np.random.default_rng(0).integers(0, 2**40, 4 * PARTITION_ROWS)
        self.table = pa.table({"x": numbers, "position": np.arange(len(numbers))})
        self.total = int(numbers.sum())
        self.opened = []
        self.on_open = lambda partition: None

    def open(self, partition):
        self.opened.append(partition)
        self.on_open(partition)
        return self.table.slice(partition * PARTITION_ROWS, PARTITION_ROWS)

    def persist(self, cache, level=StorageLevel.MEMORY_AND_DISK):
        source = [lambda partition=partition: self.open(partition) for partition in range(4)]
        return cache.persist(source, level, schema=self.table.schema)

    def one_shot(self):
        batches = self.table.to_batches(max_chunksize=30_000)
        return pa.RecordBatchReader.from_batches(self.table.schema, iter(batches))

    def check(self, dataset):
        assert value(dataset.agg(total=x.sum())) == self.total


@pytest.fixture
def numbers():
    return Numbers()


def test_an_action_builds_only_the_partitions_that_it_needs(cache, numbers):
    dataset = numbers.persist(cache)
    first = dataset.filter(x >= 0).limit(1)
    assert (pa.schema(first), dataset.storage().rows) == (numbers.table.schema, 0)
    assert numbers.opened == []
    assert first.count() == 1
    assert numbers.opened == [0]
    assert dataset.count() == len(numbers.table)
    numbers.check(dataset)
    assert numbers.opened[-3:] == [1, 2, 3]


def test_threads_that_need_one_partition_build_it_once(cache, numbers):
    dataset = numbers.persist(cache)
    numbers.on_open = lambda partition: time.sleep(0.01)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(numbers.check, [dataset] * 6))
    assert sorted(numbers.opened) == [0, 1, 2, 3]


def test_other_threads_run_during_an_action(cache, numbers):
    """A second action waits inside the library for the first, whose source needs the GIL."""
    dataset, started = numbers.persist(cache), threading.Event()
    numbers.on_open = lambda partition: (started.set(), time.sleep(0.05))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(dataset.count)
        started.wait()
        assert dataset.count() == first.result() == len(numbers.table)


def test_a_level_changes_in_place_without_reading_the_source(numbers, spill_dirs):
    dataset = numbers.persist(sluice.Cache(spill_dirs=spill_dirs))
    dataset.count()
    for level in (getattr(StorageLevel, name) for name in LEVELS if name != "NONE"):
        assert dataset.persist(level).storage_level == level
        numbers.check(dataset)
        if not level.memory or level.replication > 1:
            assert dataset.storage().disk_bytes > level.replication * 5 * len(numbers.table)
    assert numbers.opened == [0, 1, 2, 3]


def test_after_unpersist_a_dataset_answers_from_its_source(cache, numbers):
    dataset = numbers.persist(cache)
    held = pa.table(dataset)
    assert dataset.unpersist(blocking=True).storage_level == StorageLevel.NONE
    assert cache.storage().memory_bytes == 0
    assert_identical(held, numbers.table)
    numbers.check(dataset)
    assert len(numbers.opened) == 8
    dataset.persist()
    numbers.check(dataset)
    numbers.check(dataset)
    assert len(numbers.opened) == 12


def test_a_stream_is_read_once_and_let_go(cache):
    before = pa.total_allocated_bytes()
    dataset = cache.cache(pa.table({"x": range(100_000)}))
    assert pa.total_allocated_bytes() > before
    assert dataset.count() == 100_000
    assert pa.total_allocated_bytes() <= before
    dataset.unpersist()
    with pytest.raises(errors.DataLostError):
        dataset.count()


def test_a_stream_spills_if_it_may_and_otherwise_fails(numbers):
    cache = sluice.Cache(memory_limit=2**20)
    numbers.check(cache.cache(numbers.one_shot()))
    with pytest.raises(errors.OutOfMemoryError):
        cache.persist(numbers.one_shot(), StorageLevel.MEMORY_ONLY).count()


def cancel(dataset):
    with pytest.raises(errors.CancelledError):
        dataset.options(progress=lambda at: at.rows_built == 0).count()


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda dataset: pa.table(dataset.limit(1)),
        lambda dataset: pa.RecordBatchReader.from_stream(dataset).read_next_batch(),
        cancel,
    ],
    ids=["limit", "abandoned", "cancelled"],
)
def test_an_interrupted_build_of_a_stream_resumes(numbers, interrupt):
    dataset = sluice.Cache(threads=1).cache(numbers.one_shot())
    interrupt(dataset)
    assert dataset.storage().rows < len(numbers.table)
    assert_identical(dataset, numbers.table)


def test_a_query_is_the_lineage_of_a_dataset(cache, numbers):
    early = cache.cache(numbers.persist(cache).filter(col("position") < 10).select("x"))
    top = cache.cache(early.agg(top=x.max()))
    gc.collect()
    assert numbers.opened == []
    for _ in range(2):
        assert value(top.filter(col("top") > 0)) == max(numbers.table["x"][:10].to_pylist())
        early.unpersist()
        top.unpersist()
    assert numbers.opened == [0, 1, 2, 3]


def test_a_stream_of_results_outlives_all_that_made_it(numbers):
    reader = pa.RecordBatchReader.from_stream(numbers.persist(sluice.Cache()))
    gc.collect()
    assert_identical(reader, numbers.table)


def test_a_dataset_that_its_source_refers_to_is_collected(cache):
    numbers = Numbers()
    numbers.dataset = numbers.persist(cache)
    numbers.check(numbers.dataset)
    alive = weakref.ref(numbers)
    del numbers
    gc.collect()
    assert alive() is None
    assert cache.storage().datasets == ()


@pytest.mark.parametrize(
    ("level", "limit", "used"),
    [
        (StorageLevel.MEMORY_AND_DISK, "memory_limit", "memory_bytes"),
        (StorageLevel.MEMORY_ONLY, "memory_limit", "memory_bytes"),
        (StorageLevel.OFF_HEAP, "off_heap_limit", "off_heap_bytes"),
    ],
)
def test_a_budget_changes_while_running(cache, numbers, level, limit, used):
    dataset = numbers.persist(cache, level)
    dataset.count()
    assert getattr(cache.storage(), used) > 2**20
    setattr(cache, limit, 2**20)
    numbers.check(dataset)
    assert getattr(cache.storage(), used) <= 2**20 == getattr(cache.storage(), limit)


def test_shrink_gives_memory_back_and_a_scan_need_not_take_it_again(cache, numbers):
    dataset = numbers.persist(cache)
    dataset.count()
    full = cache.storage().memory_bytes
    freed = cache.shrink(2**40)
    assert cache.storage().memory_bytes == full - freed < full / 4
    for _ in range(3):
        numbers.check(dataset.options(retain=False))
    assert cache.storage().memory_bytes == full - freed
    for _ in range(3):
        numbers.check(dataset)
    assert cache.storage().memory_bytes > full / 2


def test_a_spent_disk_limit_is_an_error(numbers):
    cache = sluice.Cache(disk_limit=2**18)
    with pytest.raises(errors.DiskError):
        cache.persist(numbers.one_shot(), StorageLevel.DISK_ONLY).count()
    assert cache.storage().disk_peak <= 2**18


def test_old_row_ids_fail_when_the_source_has_changed(cache, numbers):
    dataset = numbers.persist(cache, StorageLevel.MEMORY_ONLY)
    dataset.count()
    ids = pa.table(dataset.select(row_id()).limit(3))
    cache.shrink(2**40)
    numbers.table = numbers.table.sort_by("x")
    with pytest.raises(errors.SourceChangedError):
        pa.table(dataset.take(ids))


def test_progress_is_reported(numbers):
    cache, seen = sluice.Cache(threads=1), []
    assert numbers.persist(cache).options(progress=seen.append).count() == len(numbers.table)
    assert seen == sorted(seen)
    assert len({each.rows_built for each in seen}) > 4
    assert {each.partitions for each in seen} == {4}


def test_an_exception_from_progress_cancels_the_action(cache, numbers):
    dataset = numbers.persist(cache)
    with pytest.raises(ZeroDivisionError):
        pa.table(dataset.options(progress=lambda at: 1 / 0).agg(total=x.sum()))
    numbers.check(dataset)


@pytest.fixture
def ctrl_c():
    """Presses it after a moment, even if the tests were started with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_cancels_a_build_that_runs_no_python(ctrl_c, threads):
    batch = pa.record_batch({"x": np.arange(65_536) ** 2 % 7})
    reader = pa.Table.from_batches([batch] * 20_000).to_reader()
    dataset = sluice.Cache(threads=threads).cache(reader)
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        dataset.count()
    assert 0 < dataset.storage().rows < 65_536 * 20_000
    assert rows(dataset.limit(3)) == [(0,), (1,), (4,)]


def test_ctrl_c_inside_a_source_is_not_its_failure(cache, numbers):
    dataset = numbers.persist(cache)

    def interrupt(partition):
        numbers.on_open = lambda partition: None
        raise KeyboardInterrupt

    numbers.on_open = interrupt
    with pytest.raises(KeyboardInterrupt):
        dataset.count()
    numbers.check(dataset)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "action",
    [
        lambda dataset, path: dataset.count(),
        lambda dataset, path: dataset.explain(),
        lambda dataset, path: dataset.save(path),
        lambda dataset, path: pa.table(dataset.agg(total=x.sum())),
        lambda dataset, path: pa.table(dataset.agg(total=x.sum()).partial()),
        lambda dataset, path: sluice.Cache().cache(dataset.select("x")).count(),
    ],
)
def test_an_exception_from_a_source_is_the_cause(numbers, action, threads, tmp_path):
    dataset, failure = numbers.persist(sluice.Cache(threads=threads)), OSError("the disk is ø")

    def fail(partition):
        if partition == 2:
            raise failure

    numbers.on_open = fail
    with pytest.raises(errors.SourceError, match=r"partition 2.*the disk is ø") as caught:
        action(dataset, tmp_path / "saved")
    assert caught.value.__cause__ is failure
    assert list(tmp_path.iterdir()) == []
    numbers.on_open = lambda partition: None
    numbers.check(dataset)


def test_a_partition_that_fails_midway_is_not_cached(cache, numbers):
    def batches():
        yield from numbers.table.to_batches()
        raise OSError("cut short")

    schema = numbers.table.schema
    dataset = cache.cache(
        [lambda: pa.RecordBatchReader.from_batches(schema, batches())], schema=schema
    )
    with pytest.raises(errors.SourceError, match="cut short"):
        dataset.count()
    with pytest.raises((errors.SourceError, OSError), match="cut short"):
        pa.table(dataset)
    assert dataset.storage().partitions_cached == 0
