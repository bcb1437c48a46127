"""Rows to append, as a stream with the dataset's columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .. import _arguments, _arrow, _core
from .._source import Source
from ..errors import Error, InvalidError, SourceError


def stream_of(data: Any, wanted: _arrow.HasSchema, origin: Source, failures: Source) -> object:
    """`origin` is the dataset's source, and `failures` is told of this one's."""
    if _arguments.is_path(data):
        data = _read_files(_arguments.text_path("the source", data), wanted, origin)
    elif _arrow.is_a(data, "pyarrow.dataset", "Dataset"):
        data = data.scanner().to_reader()
    elif _arrow.is_a(data, "polars", "LazyFrame"):
        data = data.collect_batches()

    if hasattr(data, "_sluice_arrays"):
        schema, arrays = data.__arrow_c_schema__, data._sluice_arrays()
    else:
        schema, arrays = _arrow.pull("the source", data)
    schema, arrays = _convert(schema, arrays, wanted)
    return _core.create_relay(schema, _blaming_source(arrays), failures, 0)


def _blaming_source(arrays: Iterator[object]) -> Iterator[object]:
    try:
        yield from arrays
    except Error:
        raise
    except Exception as error:
        raise SourceError(f"the source failed: {_arrow.summary(error)}") from error


def _read_files(path: str, wanted: _arrow.HasSchema, origin: Source) -> object:
    from .files import Folder

    if isinstance(origin, Folder) and origin.holds(path):
        raise InvalidError(
            f'"{path}" is in the dataset\'s source, so its rows would come twice: use refresh()'
        )
    return Folder(path).reader_for(wanted)


@dataclass
class _Capsules:
    schema: Callable[[], object]
    array: object = None

    def __arrow_c_schema__(self) -> object:
        return self.schema()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema(), self.array


def _convert(
    schema: Callable[[], object], arrays: Iterator[object], wanted: _arrow.HasSchema
) -> tuple[Callable[[], object], Iterator[object]]:
    """Matches columns by name, and casts those whose values the dataset's types can hold."""
    import pyarrow as pa

    from . import schemas

    target = pa.schema([field.with_nullable(True) for field in pa.schema(wanted)])
    found = pa.schema(_Capsules(schema))
    if (found.names, found.types) == (target.names, target.types):
        return schema, arrays
    schemas.expect_all(target, found)

    def convert(array: object) -> object:
        batch = pa.record_batch(_Capsules(schema, array))
        batch.validate(full=True)  # pyarrow trusts what it casts
        columns = [schemas.column_for(field, batch) for field in target]
        return pa.record_batch(columns, schema=target).__arrow_c_array__()[1]

    return target.__arrow_c_schema__, map(convert, arrays)
