"""The extension's binary, and the datasets that it has been lent."""

from __future__ import annotations

import ctypes
import secrets
import weakref
from pathlib import Path

import _duckdb

import sluice
from sluice import _core

PATH = str(Path(__file__).with_name("sluice.duckdb_extension"))

# It calls into both modules, which Python has loaded for itself alone.
for module in _duckdb, _core:
    ctypes.CDLL(module.__file__, ctypes.RTLD_GLOBAL)
_library = ctypes.CDLL(PATH)
_library.sluice_duckdb_add.argtypes = [ctypes.c_uint64, ctypes.c_void_p]
_library.sluice_duckdb_remove.argtypes = [ctypes.c_uint64]


class Table:
    """A dataset that SQL can read for as long as this lives."""

    def __init__(self, dataset: sluice.Dataset) -> None:
        self.key = key = secrets.randbits(64)
        self.call = f"sluice_scan({key})"
        loan = _core.lend(dataset._handle, dataset._table.is_serial, dataset)
        _library.sluice_duckdb_add(key, loan)
        weakref.finalize(self, _library.sluice_duckdb_remove, key).atexit = False
