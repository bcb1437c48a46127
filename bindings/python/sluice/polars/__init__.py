"""Sluice as a lazy source for Polars. Only this package needs Polars.

Polars plans with a table and then reads it as a file, as it does an Iceberg table. That is the one
kind of source whose size reaches its planner.
"""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl
from polars._plr import PyLazyFrame
from polars.io.scan_options._options import ScanOptions

from .. import _arguments
from .._query import Result
from ._reader import Reader

__all__ = ["scan"]


def scan(result: Result) -> pl.LazyFrame:
    """A lazy frame over a dataset, a query or any other result.

    Sluice reads just the columns and the slice that Polars asks for, and drops rows by the filters
    that mean the same in both. Each `collect` sees the rows as they are then.
    """
    if not isinstance(result, Result):
        raise _arguments.wrong_type("what is scanned", "a dataset or a query", result)
    return pl.LazyFrame._from_pyldf(PyLazyFrame.new_from_dataset_object(_Table(Reader(result))))


@dataclass(frozen=True)
class _Table:
    reader: Reader

    def schema(self) -> pl.Schema:
        return self.reader.schema()

    def to_dataset_scan(self, **_request: object) -> tuple[pl.LazyFrame, str]:
        """Called for each plan. The reader is told the request again, and no version is kept."""
        reader = self.reader.as_of_now()
        rows = reader.known_rows()
        options = ScanOptions(expand_paths=False, row_count=None if rows is None else (rows, 0))
        file = PyLazyFrame.new_from_external_reader_builder(
            ["sluice"], reader, self.schema(), options
        )
        return pl.LazyFrame._from_pyldf(file), ""
