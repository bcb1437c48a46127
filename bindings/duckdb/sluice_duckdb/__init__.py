"""SQL over Sluice's datasets, in DuckDB."""

from ._connection import connect, register, unregister
from ._lineage import cache

__all__ = ["cache", "connect", "register", "unregister"]
