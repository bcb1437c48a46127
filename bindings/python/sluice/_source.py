"""The Python code behind a dataset, and its exceptions.

The C library can only be told a message, so a failure is also noted for each action that is
running, which raises it when it ends. There is no lock here for a fork to leave held: each list is
changed by single operations.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, NamedTuple

from . import _arrow, _core
from ._inputs.snapshot import snapshot
from .errors import Error, SourceError


class Source:
    """The C library does not keep this object alive: whatever can read the dataset must."""

    __slots__ = ("_actions", "_partitions", "is_result")

    def __init__(
        self, partitions: Sequence[Callable[[], Any]] = (), is_result: bool = False
    ) -> None:
        self._partitions = partitions
        self.is_result = is_result  # then its failures are Sluice's own, and are raised as they are
        self._actions: list[Action] = []

    def open(self, partition: int) -> object:
        """For core/cache.c: the partition's stream."""
        data = self._partitions[partition]()
        if hasattr(data, "_sluice_arrays"):  # a result, whose exceptions need not be lost
            return _core.create_relay(
                data.__arrow_c_schema__, data._sluice_arrays(repeatable=True), self, partition
            )
        if _arrow.is_reader(data):
            return _core.create_relay(*_arrow.pull("a partition", data), self, partition)
        return _arrow.open_stream("a partition", snapshot(data))

    def adopt(self, data: object) -> object:
        """The stream of a source that is read once."""
        if not _arrow.is_reader(data):
            return _arrow.open_stream("the source", data)
        return _core.create_relay(*_arrow.pull("the source", data), self, 0)


def report(source: Source | None, partition: int, exception: BaseException) -> tuple[int, bytes]:
    """For core/relay.c, when Python code that the library or a consumer called has raised."""
    if source and not source._actions and isinstance(exception, KeyboardInterrupt):
        raise exception  # an engine is reading, so it is sent again for that to meet
    for action in source._actions.copy() if source else ():
        action.failures.append(_Failure(partition, exception, threading.get_ident()))
    return _arrow.describe(exception)


class _Failure(NamedTuple):
    partition: int
    exception: BaseException
    thread: int


class Action:
    """Surrounds a call of the C library that may read the source."""

    __slots__ = ("_source", "failures")

    def __init__(self, source: Source) -> None:
        self._source = source
        self.failures: list[_Failure] = []

    def __enter__(self) -> None:
        self._source._actions.append(self)

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._source._actions.remove(self)
        failures, self.failures = self.failures, []
        if not failures or not isinstance(error, Error):
            return
        own = [each for each in failures if each.thread == threading.get_ident()]
        for each in own:
            if not isinstance(each.exception, Exception):  # Ctrl-C is not the source's fault
                raise each.exception from None
        if isinstance(error, SourceError):
            self._raise((own or failures)[0], error, on_helper=not own)

    def _raise(self, failure: _Failure, error: SourceError, on_helper: bool) -> None:
        """Several partitions may have failed, so the message is made to agree with the cause."""
        partition, exception, _ = failure
        if not isinstance(exception, Exception) or self._source.is_result:
            raise exception from exception.__cause__
        error.args = (f"partition {partition}: the source failed: {_arrow.summary(exception)}",)
        error.__cause__ = exception
        if on_helper:
            error.add_note("It ran on another thread. Without threads= it runs on the caller's.")
