"""Data from and to other libraries, through Arrow's PyCapsule protocol."""

import errno
import importlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from operator import itemgetter, methodcaller
from typing import Any, Protocol, TypeAlias

from . import _core, errors
from ._arguments import wrong_type


class HasSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class HasArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class HasStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Data: TypeAlias = HasArray | HasStream


# By these numbers a consumer chooses the type of its own exception. Any other failure is EINVAL.
_ERRNOS: dict[type[BaseException], int] = {
    errors.OutOfMemoryError: errno.ENOMEM,
    errors.CancelledError: errno.ECANCELED,
    errors.SourceError: errno.EIO,
    errors.SourceChangedError: errno.EIO,
    errors.DataLostError: errno.EIO,
    errors.DiskError: errno.EIO,
    errors.CorruptError: errno.EIO,
}


def library(name: str) -> Any:
    """The package needs none of them until one is asked for."""
    return importlib.import_module(name)


def is_a(value: object, package: str, kind: str) -> bool:
    """A value can only come from a library that the program has imported."""
    return isinstance(value, getattr(sys.modules.get(package), kind, ()))


def is_reader(value: object) -> bool:
    return is_a(value, "pyarrow", "RecordBatchReader")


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
    export_schema, arrays = pull(what, data)
    return export_schema(), arrays


def pull(what: str, data: Any) -> tuple[Callable[[], object], Iterator[object]]:
    """A stream as the parts of a relay. Arrow's interface would turn the exceptions of a generator
    into text, so a reader is read by its own methods.

    A reader's iterator runs no Python code of ours, where a Ctrl-C would cost it a batch."""
    if is_reader(data):
        pairs = map(methodcaller("__arrow_c_array__"), data)
        return data.schema.__arrow_c_schema__, map(itemgetter(1), pairs)
    stream = open_stream(what, data)
    return partial(_core.stream_schema, stream), iter(partial(_core.stream_next, stream), None)


def export(schema: Callable[[], object], arrays: Iterator[object]) -> object:
    """Reads the first array now, while a failure can still be raised as what it is."""
    first = iter(list(islice(arrays, 1)))
    return _core.create_relay(schema, chain(first, arrays))


def summary(failure: BaseException) -> str:
    return f"{type(failure).__name__}: {failure}"


def describe(failure: BaseException) -> tuple[int, bytes]:
    """All that a stream can say of a failure: a number, and a message that C does not cut."""
    if isinstance(failure, errors.Error):
        code, text = _ERRNOS.get(type(failure), errno.EINVAL), str(failure)
    else:
        code, text = errno.ECANCELED, summary(failure)
    start = text.replace("\0", " ").encode(errors="replace")[:511]
    return code, start.decode(errors="ignore").encode()


def read_integers(what: str, data: object) -> bytes:
    """One column of 64-bit integers, as they lie in memory."""
    schema, arrays = read(what, data)
    return b"".join(_core.integer_bytes(schema, array) for array in arrays)
