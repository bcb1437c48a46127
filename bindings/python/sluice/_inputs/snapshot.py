"""A pandas frame as it is now.

Arrow data is immutable, so Sluice may read it later. But the Arrow data that a frame exports lies
in the frame's own NumPy arrays, where later edits would show.
"""

from __future__ import annotations

import sys
from typing import Any


def snapshot(data: object) -> object:
    """Anything but a pandas frame is returned as it is."""
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(data, pandas.DataFrame) and hasattr(data, "__arrow_c_stream__")):
        return data
    import pyarrow  # with which pandas exports

    table = pyarrow.RecordBatchReader.from_stream(data).read_all()
    if table.num_columns == 0:
        return table
    columns = [
        pyarrow.chunked_array([_copy(pyarrow, chunk) for chunk in column.chunks], column.type)
        for column in table.columns
    ]
    return pyarrow.Table.from_arrays(columns, schema=table.schema)


def _copy(pyarrow: Any, array: Any) -> Any:
    if pyarrow.types.is_string(array.type) or pyarrow.types.is_large_string(array.type):
        return array  # NumPy has no such layout
    if pyarrow.types.is_dictionary(array.type):
        indices, entries = _copy(pyarrow, array.indices), _copy(pyarrow, array.dictionary)
        return pyarrow.DictionaryArray.from_arrays(indices, entries, ordered=array.type.ordered)
    return pyarrow.concat_arrays([array])
