"""The cache: budgets, and the ways to make a dataset."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _arguments, _arrow, _core, _report
from ._arguments import Path, positive_or_default, wrong_type
from ._dataset import Batch, Data, Dataset
from ._inputs.snapshot import snapshot
from ._level import StorageLevel, to_bits
from ._query import Query, Result
from ._report import CacheStorage
from ._source import Action, Source
from .errors import InvalidError

if TYPE_CHECKING:
    from ._inputs.files import Files

Partitions: TypeAlias = Sequence[Callable[[], _arrow.HasStream]]
Limit: TypeAlias = int | str | None
Isa: TypeAlias = Literal["best", "scalar", "avx2", "avx512", "neon"]
Technique: TypeAlias = Literal[
    "pruning", "packing", "runs", "dictionary", "alp", "symbols", "patches", "deltas"
]

# sluice_isa and SLUICE_DISABLE_*
_ISAS = {"best": 0, "scalar": 1, "avx2": 2, "neon": 3, "avx512": 4}
_TECHNIQUES = {
    "pruning": 1,
    "packing": 2,
    "runs": 4,
    "dictionary": 8,
    "alp": 16,
    "symbols": 32,
    "patches": 64,
    "deltas": 128,
}

# C sets both budgets at once, so setting one takes two calls.
_setting_limits = threading.Lock()


def _renew_lock() -> None:
    """The thread that may have held it is not in a forked child."""
    global _setting_limits
    _setting_limits = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


class Cache:
    """Datasets that share budgets. A cache and all that it makes are thread-safe.

    Limits are bytes, or text such as "1GB" or "512 MiB". None is no limit, and "auto" is a quarter
    of the memory that the process may use.

    `memory_limit` and `off_heap_limit` cover the cached data, `disk_limit` the spill files, and
    `scratch_limit` what builds and queries use meanwhile. `spill_dirs` is by default TMPDIR, or
    else /var/tmp. Each action uses `threads` threads. By default that is one for each CPU that the
    process may run on, and a source's callables are called one at a time.
    `isa` caps the instruction set and `disabled` switches techniques off; neither changes answers.
    """

    __slots__ = ("__weakref__", "_context", "_handle", "_is_serial", "_threads")

    def __init__(
        self,
        *,
        memory_limit: Limit = "auto",
        off_heap_limit: Limit = "auto",
        disk_limit: Limit = None,
        scratch_limit: Limit = "auto",
        spill_dirs: Iterable[Path] = (),
        threads: int | None = None,
        isa: Isa = "best",
        disabled: Iterable[Technique] = (),
    ) -> None:
        if isinstance(spill_dirs, (str, bytes)) or not isinstance(spill_dirs, Iterable):
            raise wrong_type("spill_dirs", "a list of paths", spill_dirs)
        if isinstance(disabled, str) or not isinstance(disabled, Iterable):
            raise wrong_type("disabled", "a list of names", disabled)
        self._context = _core.create_context(
            _limit("scratch_limit", scratch_limit),
            _choose("isa", isa, _ISAS),
            sum({_choose("a disabled technique", each, _TECHNIQUES) for each in disabled}),
        )
        asked = positive_or_default("threads", threads, _arguments.MAX_THREADS)
        self._threads = asked or _usable_cpus()
        self._is_serial = not asked
        self._handle = _core.create_cache(
            self._context,
            _limit("memory_limit", memory_limit),
            _limit("off_heap_limit", off_heap_limit),
            _bound("disk_limit", disk_limit),
            [_arguments.path("a spill directory", each) for each in spill_dirs],
            self._threads,
        )

    @property
    def isa(self) -> str:
        """The instruction set in use: "scalar", "avx2", "avx512" or "neon"."""
        return _core.context_isa(self._context)

    @property
    def threads(self) -> int:
        """The threads of each action."""
        return self._threads

    @property
    def memory_limit(self) -> int | None:
        """The limit in force. Setting it evicts until it holds."""
        return _report.limit(_core.limits(self._handle)[0])

    @memory_limit.setter
    def memory_limit(self, limit: Limit) -> None:
        bound = _bound("memory_limit", limit)
        with _setting_limits:
            _core.set_limits(self._handle, bound, _core.limits(self._handle)[1])

    @property
    def off_heap_limit(self) -> int | None:
        """The limit in force. Setting it evicts until it holds."""
        return _report.limit(_core.limits(self._handle)[1])

    @off_heap_limit.setter
    def off_heap_limit(self, limit: Limit) -> None:
        bound = _bound("off_heap_limit", limit)
        with _setting_limits:
            _core.set_limits(self._handle, _core.limits(self._handle)[0], bound)

    def shrink(self, size: int | str) -> int:
        """Evicts until `size` bytes of memory have been given back, and returns how many were."""
        return _core.shrink(self._handle, _arguments.size("the size", size))

    def storage(self) -> CacheStorage:
        """What the cache and each of its datasets hold now. This builds nothing."""
        return _report.cache_storage(_core.cache_report(self._handle))

    def persist(
        self,
        source: Data | Partitions,
        level: StorageLevel = StorageLevel.MEMORY_AND_DISK,
        *,
        schema: _arrow.HasSchema | None = None,
        name: str | None = None,
    ) -> Dataset:
        """A dataset that its actions will build. `name` is for reports.

        These sources are lineage, and are read again if data is lost:

        - The path of a folder, or of a Parquet or Arrow file, or a `pyarrow.dataset.Dataset`. Only
          the columns that queries name are read. A path may have a `schema`, in place of its own.
        - A Sluice query, or a Polars `LazyFrame`.
        - A list of callables that each return one partition, with their `schema`.

        Anything else with `__arrow_c_stream__` is read once and let go. A pandas frame is taken as
        it is now. Arrow data is not copied, so do not write to a NumPy array that it wraps.
        """
        bits = to_bits(level)
        if schema is not None and not hasattr(schema, "__arrow_c_schema__"):
            raise wrong_type("schema", "an Arrow schema, with __arrow_c_schema__", schema)
        if isinstance(source, (list, tuple)):
            dataset = self._persist_partitions(tuple(source), schema, bits)
        elif _arguments.is_path(source):
            from ._inputs.files import Folder

            folder = Folder(_arguments.text_path("the source", source), schema)
            dataset = _named(self._persist_files(folder, bits), os.path.basename(folder.path))
        elif schema is not None:
            raise InvalidError("schema= is only for a path, or a list of callables")
        elif isinstance(source, Query) and (parent := source._parent()) is not None:
            handle = _core.persist_query(self._handle, parent, source._plan, bits)
            dataset = Dataset(self, handle, source._table.source, source._table.is_serial)
        elif isinstance(source, Result):
            dataset = self._persist_partitions([lambda: source], source, bits, source)
        else:
            dataset = self._persist_foreign(source, bits)
        return _named(dataset, name)

    def cache(
        self,
        source: Data | Partitions,
        *,
        schema: _arrow.HasSchema | None = None,
        name: str | None = None,
    ) -> Dataset:
        """`persist` at the default level."""
        return self.persist(source, schema=schema, name=name)

    def open(
        self,
        path: Path,
        level: StorageLevel = StorageLevel.MEMORY_AND_DISK,
        *,
        mmap: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """A dataset whose lineage is a file that `save` wrote. Chunks are read, and checked, when a
        query first needs them.

        With `mmap`, those that were saved with `compress=False` are scanned in place, in pages that
        processes share and no budget counts. Replace such a file by a save or a rename.
        """
        file = _arguments.path("the path", path)
        handle = _core.open_dataset(self._handle, file, to_bits(level), mmap)
        return _named(Dataset(self, handle, Source(), False), name)

    def encode(self, data: _arrow.Data) -> list[Batch]:
        """The rows as batches that belong to the caller, and count against no budget.

        Large Arrow batches are split, but small ones are not joined.
        """
        arrow_schema, arrays = _arrow.read("the data", data)
        schema = _core.import_schema(self._context, arrow_schema)
        return [Batch(self, handle) for array in arrays for handle in _core.encode(schema, array)]

    def open_batch(self, data: bytes | bytearray | memoryview) -> Batch:
        """The batch that `Batch.to_bytes` wrote. The bytes need not be trusted."""
        try:
            frozen = data if type(data) is bytes else memoryview(data).tobytes()
        except TypeError:
            raise wrong_type("a saved batch", "bytes", data) from None
        return Batch(self, _core.open_batch(self._context, frozen))

    def _persist_foreign(self, source: Any, bits: int) -> Dataset:
        if _arrow.is_a(source, "pyarrow.dataset", "Dataset"):
            from ._inputs.files import of_dataset

            if files := of_dataset(source):
                return self._persist_files(files, bits)
            return self._persist_partitions(
                [lambda: source.scanner().to_reader()], source.schema, bits
            )
        if _arrow.is_a(source, "polars", "LazyFrame"):
            empty = _arrow.library("polars").DataFrame(schema=source.collect_schema())
            schema = _arrow.library("pyarrow").table(empty).schema
            return self._persist_partitions([source.collect_batches], schema, bits)

        once = Source()
        handle = _core.persist_stream(self._handle, bits, once.adopt(snapshot(source)))
        return Dataset(self, handle, once, self._is_serial)

    def _persist_files(self, files: Files, bits: int) -> Dataset:
        schema = files.schema.__arrow_c_schema__()
        with Action(files):
            handle = _core.persist_files(self._handle, schema, files, files.reads_by_column, bits)
        return Dataset(self, handle, files, False)

    def _persist_partitions(
        self,
        partitions: Partitions,
        schema: _arrow.HasSchema | None,
        bits: int,
        result: Result | None = None,
    ) -> Dataset:
        for partition in partitions:
            if not callable(partition):
                raise wrong_type("each partition of a list", "a callable", partition)
        if schema is None:
            raise InvalidError("a list of callables needs schema=")
        source = Source(partitions, is_result=result is not None)
        capsule = schema.__arrow_c_schema__()
        parent = None if result is None else result._parent()
        handle = _core.persist_source(self._handle, capsule, len(partitions), source, parent, bits)
        is_serial = self._is_serial if result is None else result._input()._table.is_serial
        return Dataset(self, handle, source, is_serial)


def _limit(what: str, value: Limit) -> int:
    if isinstance(value, str) and value == "auto":
        return 0
    return _core.UNLIMITED if value is None else _arguments.size(what, value, 1)


def _bound(what: str, value: Limit) -> int:
    """For a limit that has no "auto". There, zero is none."""
    return 0 if value is None else _arguments.size(what, value, 1)


def _usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _choose(what: str, name: str, numbers: dict[str, int]) -> int:
    if not isinstance(name, str) or name not in numbers:
        raise InvalidError(f"{what} must be one of {', '.join(numbers)}, not {name!r}")
    return numbers[name]


def _named(dataset: Dataset, name: str | None) -> Dataset:
    if name is not None:
        _core.set_name(dataset._handle, _arguments.name("a dataset's name", name))
    return dataset
