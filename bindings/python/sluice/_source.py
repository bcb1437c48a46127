"""Python callables as the partitions of a dataset."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import TracebackType

from . import _arrow
from .errors import SourceError


class Source:
    """Opens partitions for the C library, which can only be told a message when that fails.

    An action runs inside `with source`, which puts the exception behind the message back. The C
    library does not keep this object alive: whatever can read the dataset must.
    """

    __slots__ = ("_failures", "_partitions")

    def __init__(self, partitions: Sequence[Callable[[], _arrow.HasStream]] = ()) -> None:
        self._partitions = partitions
        self._failures: dict[int, tuple[str, BaseException]] = {}

    def __call__(self, partition: int) -> object:
        try:
            return _arrow.open_stream("a partition", self._partitions[partition]())
        except BaseException as failure:
            # Short and plain enough to be found again in the library's message.
            message = f"{type(failure).__name__}: {failure}".encode(errors="replace")[:300]
            self._failures[partition] = message.decode(errors="ignore").split("\0")[0], failure
            return message

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if not isinstance(error, SourceError):
            return
        failures, self._failures = self._failures, {}
        for message, failure in reversed(failures.values()):
            if message in str(error):
                if not isinstance(failure, Exception):  # Ctrl-C is not the source's fault
                    raise failure from None
                error.__cause__ = failure
                return
