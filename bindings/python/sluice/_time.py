"""Points and spans of time, from Python, NumPy or pyarrow, as exact counts of a unit."""

from __future__ import annotations

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from . import _core
from .errors import NumericOverflowError, UnsupportedError

# sluice_clock and sluice_unit
DATE, TIME, TIMESTAMP, TIMESTAMP_ZONED, DURATION = range(1, 6)
DAYS, SECONDS, MILLISECONDS, MICROSECONDS, NANOSECONDS = range(1, 6)

UNITS = {"s": SECONDS, "ms": MILLISECONDS, "us": MICROSECONDS, "ns": NANOSECONDS}

# Each of NumPy's units of fixed length, as a fraction of one of Sluice's.
_NUMPY_UNITS = {
    "W": (7, 1, DAYS),
    "D": (1, 1, DAYS),
    "h": (3600, 1, SECONDS),
    "m": (60, 1, SECONDS),
    **{name: (1, 1, unit) for name, unit in UNITS.items()},
    "ps": (1, 10**3, NANOSECONDS),
    "fs": (1, 10**6, NANOSECONDS),
    "as": (1, 10**9, NANOSECONDS),
}

_EPOCH = datetime(1970, 1, 1)
_EPOCH_DAY = _EPOCH.toordinal()
_ZONED_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_python(value: date | time | timedelta) -> _core.Constant:
    if isinstance(value, datetime):
        return _timestamp(value)
    if isinstance(value, date):
        return DATE, value.toordinal() - _EPOCH_DAY, DAYS
    if isinstance(value, timedelta):
        return _span(DURATION, value)
    if value.tzinfo is not None:
        raise UnsupportedError(f"Arrow has no time of day with a time zone: {value}")
    return _span(TIME, datetime.combine(_EPOCH, value) - _EPOCH)


def from_numpy(numpy: Any, value: Any) -> _core.Constant:
    """A datetime64 or timedelta64. Its `item()` would be a bare integer for nanoseconds."""
    if numpy.isnat(value):
        return None
    name, step = numpy.datetime_data(value.dtype)
    count = int(value.astype("int64")) * step
    is_span = value.dtype.kind == "m"
    if name in ("Y", "M") and not is_span:
        name, count = "D", _first_day(count * 12 if name == "Y" else count)
    if name not in _NUMPY_UNITS:
        raise UnsupportedError(f"{value!r} has no unit of fixed length")
    numerator, denominator, unit = _NUMPY_UNITS[name]
    count, rest = divmod(count * numerator, denominator)
    if rest:
        raise UnsupportedError(f"{value!r} is finer than a nanosecond")
    if not _fits(count):
        raise NumericOverflowError(f"{value!r} does not fit 64 bits in a unit of Arrow's")
    return DURATION if is_span else DATE if unit == DAYS else TIMESTAMP, count, unit


def from_pyarrow(pyarrow: Any, value: Any) -> _core.Constant:
    """A valid scalar. Its `as_py()` would lack Arrow's range, and may lack its nanoseconds."""
    kind = value.type
    if pyarrow.types.is_date(kind):
        return DATE, value.value, DAYS if pyarrow.types.is_date32(kind) else MILLISECONDS
    if pyarrow.types.is_timestamp(kind):
        return TIMESTAMP_ZONED if kind.tz else TIMESTAMP, value.value, UNITS[kind.unit]
    return TIME if pyarrow.types.is_time(kind) else DURATION, value.value, UNITS[kind.unit]


def _first_day(months: int) -> int:
    """Both count from 1970. The calendar repeats every 400 years, so any year will do."""
    cycles, month = divmod(months, 400 * 12)
    return cycles * 146_097 + date(1970 + month // 12, 1 + month % 12, 1).toordinal() - _EPOCH_DAY


def _timestamp(value: datetime) -> _core.Constant:
    if value != value:  # pandas.NaT
        return None
    if value.utcoffset() is None:
        return _span(TIMESTAMP, value - _EPOCH)
    return _span(TIMESTAMP_ZONED, value - _ZONED_EPOCH)


def _span(clock: int, span: timedelta) -> _core.Constant:
    """In microseconds, unless the span needs a finer unit or is too long for them."""
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    nanoseconds = microseconds * 1000 + getattr(span, "nanoseconds", 0)  # pandas has them
    for unit, size in (
        (MICROSECONDS, 10**3),
        (NANOSECONDS, 1),
        (MILLISECONDS, 10**6),
        (SECONDS, 10**9),
    ):
        count, rest = divmod(nanoseconds, size)
        if rest == 0 and _fits(count):
            return clock, count, unit
    raise NumericOverflowError(f"{span} does not fit 64 bits in any unit")


def _fits(count: int) -> bool:
    return -(2**63) <= count < 2**63
