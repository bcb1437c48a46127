"""Every level gives the same answers on public tables under any budget, and keeps to it."""

import math

import pyarrow as pa
import pytest

import sluice
from sluice import StorageLevel, col
from support import TABLES, assert_identical, assert_same_rows, oracle, shared_table

CACHED_BYTES = 64 * 2**20


class Workload:
    """One public table, repeated to its share of the cached size."""

    def __init__(self, name):
        once = shared_table(name)
        self.partition = pa.concat_tables([once] * -(-300_000 // len(once))).combine_chunks()
        probe = sluice.Cache().cache(self.partition)
        probe.count()
        size = probe.storage().memory_bytes
        self.copies = math.ceil(CACHED_BYTES / len(TABLES) / size)
        self.cached_bytes = size * self.copies

        fields = self.partition.schema
        self.key = next(field.name for field in fields if field.name in ("origin", "engine"))
        self.number = next(
            field.name for field in fields if field.name in ("delay", "seats", "day")
        )
        self.expected = pa.table(
            oracle(self.partition).sql(
                f"SELECT {self.key}, count(*) * {self.copies}, sum({self.number}) * {self.copies}"
                f" FROM t WHERE {self.number} > 10 GROUP BY ALL"
            )
        )

    def persist(self, cache, level):
        source = [lambda: self.partition] * self.copies
        return cache.persist(source, level, schema=self.partition.schema)

    def check_aggregate(self, dataset):
        number = col(self.number)
        groups = dataset.filter(number > 10).group_by(self.key)
        assert_same_rows(groups.agg(n=sluice.count(), total=number.sum()), self.expected)

    def check_rows(self, dataset):
        assert_identical(dataset.limit(70_000), self.partition.slice(0, 70_000))


@pytest.fixture(scope="module")
def workloads():
    return [Workload(name) for name in TABLES]


@pytest.mark.parametrize("share", [2, 0.5, 0.05])
def test_answers_are_the_same_and_the_budget_holds(workloads, level, share, spill_dirs):
    cached_bytes = sum(each.cached_bytes for each in workloads)
    assert cached_bytes >= CACHED_BYTES
    budget = int(cached_bytes * share)
    cache = sluice.Cache(
        memory_limit=budget, off_heap_limit=budget, spill_dirs=spill_dirs, threads=2
    )
    datasets = [each.persist(cache, level) for each in workloads]
    for _ in range(2):
        for workload, dataset in zip(workloads, datasets, strict=True):
            workload.check_aggregate(dataset)
    for workload, dataset in zip(workloads, datasets, strict=True):
        workload.check_rows(dataset)

    storage = cache.storage()
    assert storage.memory_peak <= budget
    assert storage.off_heap_peak <= budget
    if level.disk or (level.memory and share > 1):
        assert all(each.recomputes == 0 and each.fraction_cached == 1 for each in storage.datasets)
    if not level.disk:
        assert storage.disk_peak == 0
    elif share < 0.1:
        assert storage.disk_bytes > 0
    if level == StorageLevel.NONE:
        assert all(each.fraction_cached == 0 for each in storage.datasets)
