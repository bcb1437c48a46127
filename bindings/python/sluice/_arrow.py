"""Reading other libraries' data through Arrow's PyCapsule protocol."""

from collections.abc import Iterator
from typing import Protocol, TypeAlias

from . import _core
from ._arguments import wrong_type


class HasSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class HasArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class HasStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Data: TypeAlias = HasArray | HasStream


def is_data(value: object) -> bool:
    return hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_stream__")


def open_stream(what: str, data: object) -> object:
    if not hasattr(data, "__arrow_c_stream__"):
        raise wrong_type(what, "Arrow data, with __arrow_c_stream__", data)
    return data.__arrow_c_stream__()


def read(what: str, data: object) -> tuple[object, Iterator[object]]:
    """The capsules of the schema and of each array."""
    if hasattr(data, "__arrow_c_array__"):
        schema, array = data.__arrow_c_array__()
        return schema, iter([array])
    stream = open_stream(what, data)
    return _core.stream_schema(stream), iter(lambda: _core.stream_next(stream), None)


def read_integers(what: str, data: object) -> bytes:
    """One column of 64-bit integers, as they lie in memory."""
    schema, arrays = read(what, data)
    return b"".join(_core.integer_bytes(schema, array) for array in arrays)
