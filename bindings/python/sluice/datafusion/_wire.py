"""As much of the wire format of protocol buffers as DataFusion's filters and statistics need."""

from __future__ import annotations

from typing import Any

_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Message:
    """Fields by number. A varint is read as a signed 64-bit integer, and any other as bytes."""

    def __init__(self, data: bytes) -> None:
        self._fields: list[tuple[int, Any]] = []
        at = 0
        while at < len(data):
            key, at = _read_varint(data, at)
            if key & 7 == _VARINT:
                value, at = _read_varint(data, at)
                self._fields.append((key >> 3, value - (value >> 63 << 64)))
                continue
            size, at = _read_varint(data, at) if key & 7 == _SIZED else (_FIXED_SIZES[key & 7], at)
            self._fields.append((key >> 3, data[at : at + size]))
            at += size

    def all(self, number: int) -> list[Any]:
        return [value for each, value in self._fields if each == number]

    def get(self, number: int, default: Any = b"") -> Any:
        return next(iter(self.all(number)), default)

    def choice(self) -> tuple[int, Any]:
        """The number and the value of a `oneof` that comes first."""
        return self._fields[0]


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3 | _VARINT) + _varint(value)
    return _varint(number << 3 | _SIZED) + _varint(len(value)) + value


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def _varint(value: int) -> bytes:
    groups = bytearray()
    while value > 0x7F:
        groups.append(value & 0x7F | 0x80)
        value >>= 7
    groups.append(value)
    return bytes(groups)
