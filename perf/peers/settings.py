"""What the command line chose."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .tables import Table


@dataclass(frozen=True)
class Settings:
    tables: list[Table]
    engines: list[str]
    patterns: list[str]
    repeats: int | None
    verbose: bool
    chart: Path
    library: Path | None

    @property
    def lineitems(self) -> list[Table]:
        return [table for table in self.tables if table.scale is not None]

    def wants(self, query: str) -> bool:
        return any(fnmatchcase(query, pattern) for pattern in self.patterns)
