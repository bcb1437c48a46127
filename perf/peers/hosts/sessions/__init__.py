"""How each host holds tables and runs a question."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from typing import ClassVar, NamedTuple

import pyarrow as pa

import sluice

from ...engines.base import Run
from ..suites import Question

NAMES = ("duckdb", "polars", "datafusion")


class Targets(NamedTuple):
    mean: float
    least: float
    memory: float


class Session(ABC):
    """One connection to a host, with its best settings."""

    name: ClassVar[str]
    targets: ClassVar[Targets]

    @abstractmethod
    def __init__(self, threads: int) -> None: ...

    @abstractmethod
    def load(self, name: str, table: pa.Table) -> None:
        """Makes a table of the host's own, in memory."""

    @abstractmethod
    def register(self, name: str, dataset: sluice.Dataset) -> None: ...

    @abstractmethod
    def table_bytes(self) -> int:
        """Of all that was loaded."""

    @abstractmethod
    def plans(self, question: Question) -> dict[str, Run]:
        """The ways to run it, by label. A run plans the query and ends with Arrow."""


def find(name: str) -> type[Session]:
    """A host that is not asked for is not imported, and need not be installed."""
    session: type[Session] = import_module(f".{name}", __name__).SESSION
    return session
