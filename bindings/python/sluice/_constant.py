"""Python values as the constants of a query."""

from __future__ import annotations

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from . import _core
from ._arguments import text, wrong_type
from .errors import NumericOverflowError, UnsupportedError

Value: TypeAlias = bool | int | float | Decimal | str | bytes | date | time | timedelta | None

# sluice_clock and sluice_unit
_DATE, _TIME, _TIMESTAMP, _TIMESTAMP_ZONED, _DURATION = range(1, 6)
_DAYS, _SECONDS, _MILLISECONDS, _MICROSECONDS, _NANOSECONDS = range(1, 6)

_EPOCH = datetime(1970, 1, 1)
_ZONED_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def constant(value: Any) -> _core.Constant:
    if isinstance(value, str):
        return value if value.isascii() else text(value)
    if value is None or isinstance(value, (int, float, bytes)):
        return value
    if isinstance(value, Decimal):
        return _decimal(value)
    if isinstance(value, datetime):
        return _timestamp(value)
    if isinstance(value, date):
        return _DATE, (value - _EPOCH.date()).days, _DAYS
    if isinstance(value, time):
        return _time(value)
    if isinstance(value, timedelta):
        return _span(_DURATION, value)
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if _is_numpy_number(value):
        return constant(value.item())
    raise wrong_type("a constant", "a number, string, bytes, date, time or None", value)


def _is_numpy_number(value: Any) -> bool:
    return getattr(value, "shape", None) == () and value.dtype.char in "?bBhHiIlLqQefd"


def _decimal(value: Decimal) -> _core.Constant:
    if value.is_finite():
        return (str(value).replace("E+", "e").lower(),)
    return float("nan") if value.is_nan() else float(value)


def _timestamp(value: datetime) -> _core.Constant:
    if value != value:  # pandas.NaT
        return None
    if value.utcoffset() is None:
        return _span(_TIMESTAMP, value - _EPOCH)
    return _span(_TIMESTAMP_ZONED, value - _ZONED_EPOCH)


def _time(value: time) -> _core.Constant:
    if value.tzinfo is not None:
        raise UnsupportedError(f"Arrow has no time of day with a time zone: {value}")
    return _span(_TIME, datetime.combine(_EPOCH, value) - _EPOCH)


def _span(clock: int, span: timedelta) -> _core.Constant:
    """In microseconds, unless the span needs a finer unit or is too long for them."""
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    nanoseconds = microseconds * 1000 + getattr(span, "nanoseconds", 0)  # pandas has them
    for unit, size in (
        (_MICROSECONDS, 10**3),
        (_NANOSECONDS, 1),
        (_MILLISECONDS, 10**6),
        (_SECONDS, 10**9),
    ):
        count, rest = divmod(nanoseconds, size)
        if rest == 0 and -(2**63) <= count < 2**63:
            return clock, count, unit
    raise NumericOverflowError(f"{span} does not fit 64 bits in any unit")
