"""Tables cached as compressed columns, and scanned without decompressing them."""

from . import _core, errors
from ._cache import Cache
from ._dataset import Batch, Dataset
from ._expr import Aggregate, Descending, Expr, Then, When, col, count, lit, row_id, when
from ._level import StorageLevel
from ._query import GroupBy, Query, Result
from ._report import CacheStorage, ColumnStorage, DatasetStorage, Explanation, Progress
from ._rows import Head
from .errors import Error

__version__: str = _core.version

__all__ = [
    "Aggregate",
    "Batch",
    "Cache",
    "CacheStorage",
    "ColumnStorage",
    "Dataset",
    "DatasetStorage",
    "Descending",
    "Error",
    "Explanation",
    "Expr",
    "GroupBy",
    "Head",
    "Progress",
    "Query",
    "Result",
    "StorageLevel",
    "Then",
    "When",
    "col",
    "count",
    "errors",
    "lit",
    "row_id",
    "when",
]
