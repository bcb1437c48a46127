"""A table as it is now.

Sluice reads its source later. But the columns of a pandas frame lie in NumPy arrays, where edits
would show, and so may those of a pyarrow table or a Polars frame: nothing tells which do. Text
cannot, since NumPy has no such layout.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._arrow import is_a, library

# A larger copy could be what runs the process out of memory.
MOST_COPIED_BYTES = 64 << 20


def freeze(data: Any) -> object | None:
    """A source that edits do not reach, or None if it is too large to copy and must be read now."""
    if is_a(data, "polars", "DataFrame"):
        return _freeze_polars(data)
    if is_a(data, "pyarrow", "RecordBatch"):
        return _freeze_arrow(library("pyarrow").Table.from_batches([data]))
    return _freeze_arrow(data) if is_a(data, "pyarrow", "Table") else snapshot(data)


def snapshot(data: Any) -> object:
    """A copy of a pandas frame. Anything else is returned as it is."""
    if not (is_a(data, "pandas", "DataFrame") and hasattr(data, "__arrow_c_stream__")):
        return data
    table = library("pyarrow").RecordBatchReader.from_stream(data).read_all()
    return _with_copies(table, _compact_copy)


def _freeze_polars(frame: Any) -> object | None:
    polars = library("polars")
    exposed = [each for each in frame if each.dtype not in (polars.String, polars.Binary)]
    if sum(each.estimated_size() for each in exposed) > MOST_COPIED_BYTES:
        return None
    rows = polars.int_range(frame.height if exposed else 0, dtype=polars.UInt32, eager=True)
    frozen: object = frame.with_columns(each.gather(rows) for each in exposed)
    return frozen


def _freeze_arrow(table: Any) -> object | None:
    pyarrow = library("pyarrow")
    exposed = [chunk for each in table.columns if not _is_text(each.type) for chunk in each.chunks]
    size = sum(chunk.get_total_buffer_size() for chunk in exposed)
    if size > MOST_COPIED_BYTES:
        return None
    memory = pyarrow.default_cpu_memory_manager()
    return _with_copies(table, lambda chunk: chunk.copy_to(memory))


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _with_copies(table: Any, copy: Callable[[Any], Any]) -> object:
    pyarrow = library("pyarrow")
    if table.num_columns == 0:
        return table
    columns = [
        each if _is_text(each.type) else pyarrow.chunked_array(map(copy, each.chunks), each.type)
        for each in table.columns
    ]
    return pyarrow.Table.from_arrays(columns, schema=table.schema)


def _compact_copy(array: Any) -> Any:
    pyarrow = library("pyarrow")
    if _is_text(array.type):
        return array
    if pyarrow.types.is_dictionary(array.type):
        indices, entries = _compact_copy(array.indices), _compact_copy(array.dictionary)
        return pyarrow.DictionaryArray.from_arrays(indices, entries, ordered=array.type.ordered)
    return pyarrow.concat_arrays([array])
