"""Rows as other libraries' tables, and as text. Each library is imported when it is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import _arrow, _core, _display


class Rows:
    """Whatever has a schema and arrays."""

    __slots__ = ()

    @property
    def schema(self) -> Any:
        """A `pyarrow.Schema`. This reads no row."""
        return _arrow.library("pyarrow").schema(self)

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        return _arrow.library("pyarrow").RecordBatchReader.from_stream(self._read()).read_all()

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. Integers with NULLs get a nullable dtype, so they stay exact."""
        pandas, types = _arrow.library("pandas"), _arrow.library("pyarrow").types
        table = self.to_arrow()
        frame = table.to_pandas()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        columns = [table[i] for i, name in enumerate(table.column_names) if name not in index]
        for position, (column, dtype) in enumerate(zip(columns, frame.dtypes, strict=True)):
            if types.is_integer(column.type) and dtype.kind == "f":
                nullable = str(column.type).replace("u", "U").replace("int", "Int")
                frame.isetitem(
                    position, pandas.api.types.pandas_dtype(nullable).__from_arrow__(column)
                )
        return frame

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        return _arrow.library("polars").DataFrame(self._read())

    def __arrow_c_schema__(self) -> object:
        raise NotImplementedError

    def _read(self) -> _arrow.HasStream:
        """All the rows, so that any failure is raised here, as what it is."""
        raise NotImplementedError


class Head(Rows):
    """The first rows of a result, which print as a table. Any Arrow library can read them."""

    __slots__ = ("_table",)

    def __init__(self, table: Any) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __arrow_c_schema__(self) -> object:
        return self._table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return _display.as_text(self._table)

    def _repr_html_(self) -> str:
        return _display.as_html(self._table)

    def _read(self) -> _arrow.HasStream:
        return self


class Computed:
    """Arrays that have been computed, for one library to take."""

    def __init__(self, rows: Rows, arrays: Iterator[object]) -> None:
        self._schema = rows.__arrow_c_schema__
        self._arrays = list(arrays)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.create_relay(self._schema, iter(self._arrays))


def first_arrays(arrays: Iterator[object], rows: int) -> Iterator[object]:
    """No more of them than hold that many rows."""
    while rows > 0 and (array := next(arrays, None)) is not None:
        rows -= _core.array_length(array)
        yield array
