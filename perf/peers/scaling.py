"""Ten times the rows, columns, groups or IN values, and input that comes a row at a time.

Each size runs in a process of its own, so that its peak memory owes nothing to the one before.
"""

from __future__ import annotations

import ctypes
import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import sluice
from sluice import col

from .engines.sluice import build
from .report import Report, verdict
from .settings import Settings
from .tables import Table
from .timing import Timing, interleave

_ABOUT_TEN = 12
_SINGLE_ROWS = 70_000  # more than a batch


class Work(NamedTuple):
    """What is measured, and how to tell that its result is right."""

    run: Callable[[], pa.Table]
    is_right: Callable[[pa.Table], bool]


class Cost(NamedTuple):
    timing: Timing
    peak_bytes: int
    is_right: bool


def _build_and_sum(values: np.ndarray) -> Work:
    table = pa.table({f"c{at}": column for at, column in enumerate(values)})

    def run() -> pa.Table:
        sums = {name: col(name).sum() for name in table.column_names}
        return pa.table(build(table).agg(**sums))

    expected = values.sum(axis=1).tolist()
    return Work(run, lambda result: [sums[0].as_py() for sums in result.columns] == expected)


def _rows(count: int) -> Work:
    return _build_and_sum(np.random.default_rng(1).integers(0, 2**20, (2, count)))


def _columns(count: int) -> Work:
    return _build_and_sum(np.random.default_rng(1).integers(0, 2**20, (count, 4096)))


def _groups(count: int) -> Work:
    """Two rows to a group, far apart."""
    dataset = build(pa.table({"key": pa.chunked_array([_scattered(count)] * 2)}))
    return Work(
        lambda: pa.table(dataset.group_by("key").agg(rows=sluice.count())),
        lambda result: len(result) == count and pc.unique(result["rows"]).to_pylist() == [2],
    )


def _in_values(count: int) -> Work:
    """The rows stay the same, and half of the values are among them."""
    rows = 2_000_000
    keys = _scattered(rows + count // 2)
    dataset, values = build(pa.table({"key": keys[:rows]})), pa.array(keys[-count:])
    return Work(
        lambda: pa.table(dataset.filter(col("key").is_in(values)).agg(rows=sluice.count())),
        lambda result: result["rows"].to_pylist() == [count // 2],
    )


def _scattered(count: int) -> np.ndarray:
    """Distinct 64-bit keys without a pattern: each step of the mixing can be undone."""
    keys = np.arange(count, dtype=np.uint64)
    for _ in range(2):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return keys.view(np.int64)


# The work, and the smallest of its three sizes.
_CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "rows": (_rows, 500_000),
    "columns": (_columns, 100),
    "groups": (_groups, 200_000),
    "in-values": (_in_values, 10_000),
}


def run(settings: Settings, report: Report) -> None:
    if names := [name for name in _CASES if settings.wants(name)]:
        title = (
            f"Scaling: each step may cost up to {_ABOUT_TEN}x, unless it leaves the CPU's caches"
        )
        time = {"median ms": 12, "growth": 7, "time": 4}
        memory = {"peak MiB": 9, "growth ": 8, "memory": 6}
        report.table(title, {"of": 10, "size": 11} | time | memory)
    for name in names:
        _scale(name, settings, report)
    if settings.wants("single-rows"):
        headings = {"table": 14, "rows": 7, "bytes": 10, "ms": 12, "bytes, singly": 14}
        report.table(
            "Large batches against one row to a batch", headings | {"ms, singly": 12, "": 4}
        )
        for table in settings.tables:
            _single_rows(table, report)


def _scale(name: str, settings: Settings, report: Report) -> None:
    prepare, smallest = _CASES[name]
    previous: Cost | None = None
    for size in smallest, smallest * 10, smallest * 100:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            cost = process.submit(_cost, prepare, size, settings.repeats).result()
        if not cost.is_right:
            report.fail(f"a wrong answer with {size:,} {name}")
            return
        time = cost.timing.median / previous.timing.median if previous else None
        memory = cost.peak_bytes / max(previous.peak_bytes, 1) if previous else None
        peak = f"{cost.peak_bytes / 2**20:.1f}"
        report.row(name, f"{size:,}", cost.timing, *_judge(time), peak, *_judge(memory))
        report.record(
            "scaling",
            of=name,
            size=size,
            timing=cost.timing,
            peak_bytes=cost.peak_bytes,
            time_growth=time,
            memory_growth=memory,
        )
        previous = cost


def _judge(growth: float | None) -> tuple[str, str]:
    return ("", "") if growth is None else (f"{growth:.1f}x", verdict(growth <= _ABOUT_TEN))


def _cost(prepare: Callable[[int], Work], size: int, repeats: int | None) -> Cost:
    """The peak is the first run's rise in resident memory, its result included. Needs glibc."""
    pa.table(build(pa.table({"warm": [1]})))  # pages the libraries in
    work = prepare(size)
    ctypes.CDLL(None).malloc_trim(0)  # or the run would reuse, unseen, what preparing has freed
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _high_water_mark()
    result = work.run()
    peak = _high_water_mark() - before
    is_right = work.is_right(result)
    del result
    return Cost(interleave({size: work.run}, repeats)[size], peak, is_right)


def _high_water_mark() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024


def _single_rows(table: Table, report: Report) -> None:
    whole = table.head(_SINGLE_ROWS)
    singly = pa.Table.from_batches(whole.to_batches(max_chunksize=1))
    large, small = Timing(), Timing()
    expected, found = large.measure(partial(build, whole)), small.measure(partial(build, singly))
    if not pa.table(found).equals(whole):
        report.fail(f"{table.name} came back different when it was given a row at a time")
        return
    sizes = [each.storage().memory_bytes for each in (expected, found)]
    hit = sizes[0] == sizes[1]
    report.row(table.name, len(whole), sizes[0], large, sizes[1], small, verdict(hit))
    report.record(
        "single_rows",
        table=table.name,
        rows=len(whole),
        bytes={"large": sizes[0], "singly": sizes[1]},
        timings={"large": large, "singly": small},
        hit=hit,
    )
