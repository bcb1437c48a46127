"""The two things that hold rows. Each is also the query for all of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from . import _arguments, _arrow, _core, _report
from ._expr import Operand, col
from ._inputs.append import stream_of
from ._level import StorageLevel, from_bits, to_bits
from ._query import Query, Table, action_options
from ._report import DatasetStorage, Progress
from ._source import Action, Source

if TYPE_CHECKING:
    from ._cache import Cache


class _ArrowDataset(Protocol):
    def scanner(self) -> Any: ...


class _LazyFrame(Protocol):
    def collect_schema(self) -> Any: ...


Data: TypeAlias = _arrow.HasStream | _arguments.Path | _ArrowDataset | _LazyFrame


class Dataset(Query):
    """A table that a `Cache` builds on first use and keeps at a storage level.

    Its data goes on `unpersist`, or when nothing refers to it any more.
    """

    __slots__ = ("_handle",)

    def __init__(
        self, cache: Cache, handle: _core.Dataset, source: Source, is_serial: bool
    ) -> None:
        self._handle = handle
        super().__init__(
            Table(cache, _core.dataset_schema(handle), source, is_serial, dataset=handle)
        )

    @property
    def storage_level(self) -> StorageLevel:
        return from_bits(_core.dataset_level(self._handle))

    def persist(self, level: StorageLevel = StorageLevel.MEMORY_AND_DISK) -> Self:
        """Changes the level in place, without reading the source, or undoes `unpersist`."""
        _core.set_level(self._handle, to_bits(level))
        return self

    def cache(self, *, name: str | None = None) -> Self:
        """This very dataset, which is persisted again if it is not now."""
        if name is not None:
            _core.set_name(self._handle, _arguments.name("a dataset's name", name))
        return self.persist() if self.storage_level == StorageLevel.NONE else self

    def unpersist(self, blocking: bool = False) -> Self:
        """Drops the data. A dataset with lineage still answers, from its source.

        Chunks that another thread is reading go when it has done; `blocking` waits for that.
        """
        _core.unpersist(self._handle, blocking)
        return self

    def refresh(self) -> Self:
        """Accepts what the source holds now, which is the way on from `SourceChangedError`.

        It drops the data that may have changed, here and in the datasets that descend from this
        one. Files that are as they were stay cached, and appended rows stay. A dataset that was
        cached from a query refreshes its parent.
        """
        with self._action():
            _core.refresh(self._handle)
        return self

    def append(
        self,
        source: Data,
        *,
        threads: int | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Self:
        """Reads rows now, and adds all or none of them at the end. Open scans do not see them.

        The source is a table, a stream, a query or a path, whose columns are matched by name. The
        rows have no lineage, so they are never dropped. The keywords are those of `options`.
        """
        table = self._table._replace(is_serial=self._table.cache._is_serial)
        options = action_options(table, threads, True, progress)
        failures = Source(is_result=True)
        stream = stream_of(source, self, table.source, failures)
        with Action(failures):
            _core.append(self._handle, options, stream)
        return self

    def drop_before(self, column: str | int, value: Operand) -> Self:
        """Removes the rows whose `column` is below `value`, all at once. NULLs stay.

        The bound also holds for what the source gives later, but not for later appends.
        """
        _core.drop_before(self._handle, self.filter(col(column) < value).select(column)._plan)
        return self

    def storage(self) -> DatasetStorage:
        """What the dataset holds now. This builds nothing."""
        return _report.dataset_storage(_core.dataset_report(self._handle))

    def save(
        self,
        path: _arguments.Path,
        *,
        compress: bool = True,
        threads: int | None = None,
        retain: bool = True,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> None:
        """Writes one file for `Cache.open`, which appears complete or not at all.

        Without `compress` the file is larger, and can be scanned in place when it is mapped. The
        other keywords are those of `options`.
        """
        options = action_options(self._table, threads, retain, progress)
        self._save(_arguments.path("the path", path), compress, options)

    def _save(self, path: bytes, compress: bool, options: _core.Options) -> None:
        with self._action():
            _core.save(self._handle, path, compress, options)


class Batch(Query):
    """Up to 65,536 rows as compressed columns, for a program that has a store of its own."""

    __slots__ = ("_handle",)

    def __init__(self, cache: Cache, handle: _core.Batch) -> None:
        self._handle = handle
        super().__init__(Table(cache, _core.batch_schema(handle), Source(), False, batch=handle))

    def to_bytes(self) -> bytes:
        """The batch and its schema in the saved format, for `Cache.open_batch`."""
        return _core.batch_bytes(self._handle)
