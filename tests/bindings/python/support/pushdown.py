"""What the tests of the Polars and DuckDB adapters share."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

import sluice

ROWS = 3000


def cycle(values, kind=None):
    """With a NULL. The lengths differ, so the columns meet in many combinations."""
    return pa.array(([*values, None] * ROWS)[:ROWS], kind)


FLOATS = [-math.inf, -1.5, -0.0, 0.0, 0.1, 2.0, math.inf, math.nan, -math.nan]
TEXTS = ["", "a", "ab", "b", "é", "it's\n", "a string longer than any prefix"]
NOON = datetime(2020, 6, 1, 12)
NOON_IN_NANOSECONDS = 1_591_012_800 * 10**9

AWKWARD = pa.table(
    {
        "id": range(ROWS),
        "i": cycle([-(2**63), -1, 0, 1, 2, 2**53 + 1, 2**53, 2**63 - 1]),
        "j": cycle([0, 1, 2, 3]),
        "small": cycle([-128, 0, 127], pa.int8()),
        "big": cycle([0, 2**63, 2**64 - 1], pa.uint64()),
        "x": cycle(FLOATS),
        "single": cycle([*FLOATS, 7.0], pa.float32()),
        "price": cycle(map(Decimal, ["-1.25", "0.05", "1.00", "1.01"]), pa.decimal128(9, 2)),
        "flag": cycle([True, False]),
        "text": cycle(TEXTS),
        "kind": cycle(["u", "w", "v"]).dictionary_encode(),
        "blob": cycle([b"", b"\x00", b"\xff"]),
        "day": cycle([date(1969, 12, 31), date(2020, 6, 1), date(2020, 6, 2)]),
        "clock": cycle([time(0), time(12), time(23, 59, 59)]),
        "moment": cycle([NOON, NOON + timedelta(milliseconds=1)], pa.timestamp("ms")),
        "fine": cycle([NOON_IN_NANOSECONDS + n for n in range(3)], pa.timestamp("ns")),
        "zoned": cycle([NOON.replace(tzinfo=UTC)], pa.timestamp("us", "Europe/Paris")),
        "point": cycle([{"y": 1}, {"y": 2}, {"y": None}]),
        "tags": cycle([[], [1, 2]]),
    }
)


def ascending(batches):
    """An integer, a date and a string that all grow, so that statistics can skip batches."""
    number = pa.array(range(batches * 65_536), pa.int32())
    name = pc.utf8_lpad(number.cast(pa.string()), 6, "0")
    columns = {"number": number, "day": number.view(pa.date32()), "name": name}
    return pa.table(columns | {"wanted": number, "unwanted": number})


def record_scans(monkeypatch):
    """A list that gains every Sluice query that is read from now on."""
    scans, read = [], sluice.Query._sluice_arrays

    def record(query, **options):
        scans.append(query)
        return read(query, **options)

    monkeypatch.setattr(sluice.Query, "_sluice_arrays", record)
    return scans
