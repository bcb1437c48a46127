"""The engines, one to a module, each held to one thread."""

from __future__ import annotations

from importlib import import_module

from .base import Engine

PEERS = ("duckdb", "polars", "chdb", "vortex")
NAMES = ("sluice", *PEERS)


def find(name: str) -> type[Engine]:
    """An engine that is not asked for is not imported, and so stays out of profiles."""
    engine: type[Engine] = import_module(f".{name}", __name__).ENGINE
    return engine
