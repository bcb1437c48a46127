"""The functions of <sluice/kernels.h> that `kernels` times, bound through ctypes."""

from __future__ import annotations

import ctypes
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .tables import BUILD, ROOT

ELEMENTS = {"int8": 1, "int16": 2, "int32": 3, "int64": 4, "float32": 9, "float64": 10}
_ISA_BEST = 0
_LT = 3


class _Span(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("data", ctypes.c_void_p), ("count", ctypes.c_size_t))


class _Total(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_int64), ("real", ctypes.c_double))


def build_library() -> Path:
    directory = BUILD / "shared"
    configure = ["-S", str(ROOT), "-B", str(directory), "-G", "Ninja", "-DBUILD_SHARED_LIBS=ON"]
    for arguments in configure, ["--build", str(directory)]:
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return directory / "libsluice.so"


class Spans:
    """Kernels over one array, which must outlive them. Each method binds its arguments once, and
    returns a call that overwrites the result of the call before."""

    def __init__(self, library: Path, values: np.ndarray) -> None:
        self._library = ctypes.CDLL(str(library.resolve()))
        self._library.sluice_kernels_for.restype = ctypes.c_void_p
        self._kernels = ctypes.c_void_p(self._library.sluice_kernels_for(_ISA_BEST))
        self._values = values

    def less(self, constant: np.generic) -> Callable[[], np.ndarray]:
        bitmap = np.empty((len(self._values) + 7) // 8, np.uint8)
        call = self._bind("compare", _LT, _address(np.array([constant])), _address(bitmap))

        def less() -> np.ndarray:
            call()
            return bitmap

        return less

    def filter(self, bitmap: np.ndarray) -> Callable[[], np.ndarray]:
        out, kept = np.empty_like(self._values), ctypes.c_size_t()
        call = self._bind("compress", _address(bitmap), _address(out), ctypes.byref(kept))

        def compress() -> np.ndarray:
            call()
            return out[: kept.value]

        return compress

    def sum(self) -> Callable[[], float]:
        total = _Total()
        call = self._bind("sum", None, ctypes.byref(total))

        def add() -> float:
            call()
            return float(total.real)

        return add

    def min_max(self) -> Callable[[], np.ndarray]:
        ends, found = np.empty(2, self._values.dtype), ctypes.c_bool()
        call = self._bind("min_max", None, _address(ends), _address(ends[1:]), ctypes.byref(found))

        def min_max() -> np.ndarray:
            call()
            return ends

        return min_max

    def _bind(self, name: str, *arguments: object) -> Callable[[], None]:
        function = self._library[f"sluice_span_{name}"]
        values, error = self._values, ctypes.create_string_buffer(512)
        span = _Span(ELEMENTS[values.dtype.name], values.ctypes.data, len(values))
        bound = (self._kernels, span, *arguments, error)

        def call() -> None:
            if function(*bound):
                raise RuntimeError(error.value.decode())

        return call


def _address(array: np.ndarray) -> ctypes.c_void_p:
    """The pointer keeps the array alive."""
    return array.ctypes.data_as(ctypes.c_void_p)
