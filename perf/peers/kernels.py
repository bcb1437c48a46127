"""The public kernels against pyarrow.compute and NumPy, on an array that stays in the L2 cache.

Each is called from Python, and the cost of the call is included. Sluice and, where it can, NumPy
write into a buffer that is already there; pyarrow always allocates.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .report import Report, verdict
from .settings import Settings
from .spans import ELEMENTS, Spans, build_library
from .timing import interleave

_BYTES = 256 * 1024
_CALLS = 20  # to a timed run
_OPERATIONS = ("compare", "filter", "sum", "min-max")


class Race(NamedTuple):
    """One operation, by each contender."""

    sluice: Callable[[], Any]
    pyarrow: Callable[[], Any]
    numpy: Callable[[], Any]


def run(settings: Settings, report: Report) -> None:
    operations = [name for name in _OPERATIONS if settings.wants(name)]
    if not operations:
        return
    library = settings.library or build_library()
    headings = {"kernel": 16} | dict.fromkeys(Race._fields, 12) | {"ratio": 7, "": 4}
    report.table(f"Kernels on {_BYTES // 1024} KiB: billions of values a second", headings)
    for element in ELEMENTS:
        # Whole numbers, so that sums are exact in any order.
        count = _BYTES // np.dtype(element).itemsize
        values = np.random.default_rng(1).integers(-100, 100, count).astype(element)
        races = _races(Spans(library, values), values)
        for operation in operations:
            _time(operation, values, races[operation], settings, report)


def _races(spans: Spans, values: np.ndarray) -> dict[str, Race]:
    array, zero = pa.array(values), values.dtype.type(0)
    half = values < zero
    mask, scratch = pa.array(half), np.empty_like(half)
    return {
        "compare": Race(
            spans.less(zero),
            partial(pc.less, array, pa.scalar(zero)),
            partial(np.less, values, zero, out=scratch),
        ),
        "filter": Race(
            spans.filter(np.packbits(half, bitorder="little")),
            partial(pc.filter, array, mask),
            partial(np.compress, half, values),
        ),
        "sum": Race(spans.sum(), partial(pc.sum, array), values.sum),
        "min-max": Race(
            spans.min_max(), partial(pc.min_max, array), lambda: (values.min(), values.max())
        ),
    }


def _time(
    operation: str, values: np.ndarray, race: Race, settings: Settings, report: Report
) -> None:
    name = f"{operation} {values.dtype}"
    expected = race.numpy()
    if operation == "compare":
        expected = np.packbits(expected, bitorder="little")
    if not np.array_equal(race.sluice(), expected):
        report.fail(f"{name} differs from NumPy's")
        return
    runs = {contender: partial(_repeat, call) for contender, call in race._asdict().items()}
    timings = interleave(runs, settings.repeats or 31)
    rates = {who: len(values) * _CALLS / each.median / 1e9 for who, each in timings.items()}
    ratio = rates["sluice"] / max(rates["pyarrow"], rates["numpy"])
    cells = (f"{rate:.1f} ±{timings[who].spread:.0%}" for who, rate in rates.items())
    report.row(name, *cells, f"{ratio:.2f}x", verdict(ratio > 1))
    report.record(
        "kernels",
        kernel=name,
        values_a_run=len(values) * _CALLS,
        timings=timings,
        ratio=ratio,
        hit=ratio > 1,
    )


def _repeat(call: Callable[[], object]) -> None:
    for _ in range(_CALLS):
        call()
