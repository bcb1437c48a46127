"""The line that a long build shows, where there is someone to see it."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any, TextIO


class Meter:
    """Shows nothing, as when the output is redirected."""

    def update(self, rows: int, done: int, partitions: int, seconds: float) -> None:
        parts = [f"{rows:,} rows"] if rows else []
        if partitions > 1:
            parts.append(f"{done:,} of {partitions:,} partitions")
        with suppress(OSError, ValueError):  # a closed terminal is no reason to stop
            self._show(f"sluice: caching, {', '.join([*parts, f'{seconds:.0f} s'])}")

    def close(self) -> None:
        with suppress(OSError, ValueError):
            self._show("")

    def _show(self, text: str) -> None:
        pass


class _Terminal(Meter):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def _show(self, text: str) -> None:
        """A line that wrapped could not be erased, and Ctrl-C leaves its echo on this one."""
        columns = os.get_terminal_size(self._stream.fileno()).columns or 80
        self._stream.write(f"\r{text[: columns - 1]}\x1b[K\r")
        self._stream.flush()


class _Notebook(Meter):
    def __init__(self, display: Any) -> None:
        self._output = display.display({"text/plain": ""}, raw=True, display_id=True)

    def _show(self, text: str) -> None:
        self._output.update({"text/plain": text}, raw=True)


def create() -> Meter:
    """For core/action.c."""
    if os.environ.get("SLUICE_PROGRESS") == "0":
        return Meter()
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _Notebook(ipython.display)
    with suppress(AttributeError, OSError, ValueError):  # it may be None, closed, or no file
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            return _Terminal(sys.stderr)
    return Meter()
