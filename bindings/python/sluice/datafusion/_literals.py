"""DataFusion's constants: the message ScalarValue of datafusion_common.proto."""

from __future__ import annotations

import struct
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import UnsupportedError
from ._wire import Message

_BOOLEAN, _UINT64, _FLOAT32, _FLOAT64 = 1, 11, 12, 13
_TIME32, _TIMESTAMP, _DICTIONARY, _TIME64, _NULL, _FIXED_BINARY = 15, 26, 27, 30, 33, 34
_STRINGS = {2, 3, 23}
_BINARIES = {22, 28, 29}
_DECIMALS = {20: pa.decimal128, 39: pa.decimal256, 43: pa.decimal32, 44: pa.decimal64}
_INTEGERS = {
    **dict(enumerate([pa.int8(), pa.int16(), pa.int32(), pa.int64()], 4)),
    **dict(enumerate([pa.uint8(), pa.uint16(), pa.uint32()], 8)),
}
_TICKS = {
    14: pa.date32(),
    21: pa.date64(),
    **dict(enumerate(map(pa.duration, ["s", "ms", "us", "ns"]), 35)),
}
_TIMES = {
    _TIME32: {1: pa.time32("s"), 2: pa.time32("ms")},
    _TIME64: {1: pa.time64("us"), 2: pa.time64("ns")},
}
_TIMESTAMP_UNITS = {1: "us", 2: "ns", 3: "s", 4: "ms"}


class Literal(NamedTuple):
    type: pa.DataType  # as `value_type` gives it
    value: Any  # a constant of Sluice's


def value_type(kind: pa.DataType) -> pa.DataType:
    """One type for all that hold the same values in other layouts."""
    if pa.types.is_dictionary(kind):
        return value_type(kind.value_type)
    if kind in (pa.large_string(), pa.string_view()):
        return pa.string()
    return pa.binary() if kind in (pa.large_binary(), pa.binary_view()) else kind


def read(scalar: bytes) -> Literal:
    kind, value = Message(scalar).choice()
    if kind == _NULL:
        return Literal(pa.null(), None)
    if kind == _DICTIONARY:
        return read(Message(value).get(2))
    if kind == _BOOLEAN:
        return Literal(pa.bool_(), bool(value))
    if kind in _INTEGERS:
        return Literal(_INTEGERS[kind], value)
    if kind == _UINT64:
        return Literal(pa.uint64(), value % 2**64)
    if kind == _FLOAT32:
        return Literal(pa.float32(), *struct.unpack("<f", value))
    if kind == _FLOAT64:
        return Literal(pa.float64(), *struct.unpack("<d", value))
    if kind in _STRINGS:
        return Literal(pa.string(), value.decode())
    if kind in _BINARIES:
        return Literal(pa.binary(), value)
    if kind == _FIXED_BINARY:
        value = Message(value).get(1)
        return Literal(pa.binary(len(value)), value)
    if kind in _DECIMALS:
        decimal = Message(value)
        digits, scale = int.from_bytes(decimal.get(1), "big", signed=True), decimal.get(3, 0)
        return Literal(_DECIMALS[kind](decimal.get(2), scale), Decimal(f"{digits}e{-scale}"))
    return _temporal(kind, value)


def _temporal(kind: int, value: Any) -> Literal:
    """It stays Arrow's scalar: Python's types have neither the range nor nanoseconds."""
    if kind in _TICKS:
        clock, ticks = _TICKS[kind], value
    elif kind in _TIMES:
        unit, ticks = Message(value).choice()
        clock = _TIMES[kind][unit]
    elif kind == _TIMESTAMP:
        timestamp = Message(value)
        unit, ticks = timestamp.choice()
        clock = pa.timestamp(_TIMESTAMP_UNITS[unit], timestamp.get(5).decode() or None)
    else:
        raise UnsupportedError("Sluice does not compare constants of the type")
    return Literal(clock, pa.scalar(ticks, clock))
