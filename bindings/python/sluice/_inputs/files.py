"""Files as the partitions of a dataset. pyarrow's dataset library reads them.

core/listing.c calls `revisions`, `revision` and `read`, from any threads.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from .. import _core
from .._arrow import HasSchema
from .._source import Source
from ..errors import Error, SourceError, TypeMismatchError, UnsupportedError
from . import schemas

Revision: TypeAlias = tuple[int, int]  # sluice_revision

_BATCH_ROWS = 65536
_LOCAL = fs.LocalFileSystem()
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}

# To buffer ahead would be to hold all that is wanted of a file at once, outside any budget. And
# Spark's timestamps have microseconds: read as nanoseconds, its year 9999 would wrap around.
_PARQUET = ds.ParquetFileFormat(pre_buffer=False, coerce_int96_timestamp_unit="us")


class Files(Source):
    """Its failures name their file, and are raised as they are."""

    __slots__ = ("reads_by_column", "schema")

    def __init__(self, schema: Any, reads_by_column: bool) -> None:
        super().__init__(is_result=True)
        self.schema = schema
        self.reads_by_column = reads_by_column

    def revisions(self) -> list[tuple[str, Revision]]:
        """The files that there are now, in the order of their rows."""
        raise NotImplementedError

    def revision(self, name: str) -> Revision | None:
        """None if the file is gone."""
        raise NotImplementedError

    def read(self, name: str, columns: list[int]) -> object:
        """The stream of some columns."""
        schema = pa.schema([self.schema.field(column) for column in columns])
        arrays = (batch.__arrow_c_array__()[1] for batch in self._batches(name, schema))
        return _core.create_relay(schema.__arrow_c_schema__, arrays, self, 0)

    def _batches(self, name: str, schema: Any) -> Iterator[Any]:
        with _reading(name):
            yield from self._scan(name, schema)

    def _scan(self, name: str, schema: Any) -> Iterator[Any]:
        raise NotImplementedError


class _File(NamedTuple):
    revision: Revision
    format: Any
    schema: Any
    rows: int


class Folder(Files):
    """All the Parquet and Arrow files under a path, which may be one of them."""

    __slots__ = ("_base", "_files", "_is_declared", "path")

    def __init__(self, path: str, schema: Any = None) -> None:
        if "://" in path:
            raise UnsupportedError(
                f'"{path}" is not a local path: give pyarrow.dataset.dataset(it)'
            )
        self.path = os.path.abspath(path)
        self._base = self.path if os.path.isdir(path) else ""  # where keys begin
        self._is_declared = schema is not None
        self._files: dict[str, _File] = {}
        self._files = files = self._inspect()
        if schema is None and not files:
            raise SourceError(f'"{self.path}" has no files to take the columns from: give schema=')
        if schema is None:
            described = ((name, file.schema, file.rows) for name, file in files.items())
            schema = schemas.common_schema(described, self._keys(files))
        super().__init__(pa.schema(schema), reads_by_column=True)

    def revisions(self) -> list[tuple[str, Revision]]:
        files = self._inspect()
        new = {name: file for name, file in files.items() if file is not self._files.get(name)}
        if new and not self._is_declared:
            self._admit(new, self._keys(files))
        self._files = files
        return [(name, file.revision) for name, file in files.items()]

    def revision(self, name: str) -> Revision | None:
        with _reading(name):
            return _local_revision(name)

    def reader_for(self, wanted: HasSchema) -> Any:
        """All the rows, once, to join a dataset's. A key's text is read as the dataset's type."""
        target = pa.schema([field.with_nullable(True) for field in pa.schema(wanted)])
        own = {name for file in self._files.values() if file.rows for name in file.schema.names}
        if own:
            keys = self._reach_for_keys(set(target.names) - own) - own
            found = [each for each in self.schema if each.name in own]
            schemas.expect_all(target, pa.schema(found + [(key, pa.null()) for key in keys]))
        batches = (batch for name in self._files for batch in self._batches(name, target))
        return pa.RecordBatchReader.from_batches(target, batches)

    def _reach_for_keys(self, missing: set[str]) -> set[str]:
        """Those below the path, and any that are missing and that it ends in, as new/day=5 does."""
        keys = set(self._keys(self._files).names) if self._base else set()
        self._base = self._base or os.path.dirname(self.path)
        while missing - keys and "=" in os.path.basename(self._base):
            self._base, name = os.path.split(self._base)
            keys |= missing & {unquote(name.partition("=")[0])}
        return keys

    def holds(self, path: str) -> bool:
        """Whether a listing would have that file, or the files of that folder."""
        inner = os.path.relpath(os.path.realpath(path), os.path.realpath(self.path))
        return inner == "." or not _is_hidden(inner)  # as ".." is

    def _names(self) -> list[str]:
        if not self._base:
            return [self.path]
        with _reading(self.path):
            return sorted(self._walk(self.path))

    def _walk(self, folder: str) -> Iterator[str]:
        """pyarrow's listing would leave out the rows behind a broken link, without a word."""
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            if name in _TABLE_LOGS:
                raise UnsupportedError(
                    f'"{folder}" is a {_TABLE_LOGS[name]} table, whose files are not its rows: '
                    "cache the pyarrow dataset or the stream that its own library gives"
                )
            if _is_hidden(name):
                continue
            if os.path.islink(path) and os.path.exists(path):
                self._admit_link(path)
            yield from self._walk(path) if os.path.isdir(path) else [path]

    def _admit_link(self, link: str) -> None:
        target, folder = os.path.realpath(link), os.path.realpath(os.path.dirname(link))
        if self.holds(target) or os.path.commonpath([target, folder]) == target:
            raise SourceError(
                f'"{link}" is a link to "{target}", whose rows would come twice: remove it, or '
                "begin its name with a dot"
            )

    def _inspect(self) -> dict[str, _File]:
        """Reads the footers of those that are new or changed."""
        files: dict[str, _File] = {}
        last = None
        for name in self._names():
            with _reading(name):
                revision, file = _revision_of(os.stat(name)), self._files.get(name)
                if file is None or file.revision != revision:
                    file = _inspect(name, revision)
            if last and file.schema is not last.schema and file.schema.equals(last.schema):
                file = file._replace(schema=last.schema)  # one in memory, for all the files
            files[name] = last = file
        return files

    def _keys(self, files: dict[str, _File]) -> Any:
        """The columns that the names of folders give, as in year=2024."""
        options = ds.FileSystemFactoryOptions(self._base, ds.HivePartitioning.discover())
        with _reading(self.path):
            factory = ds.FileSystemDatasetFactory(_LOCAL, list(files), _PARQUET, options)
            return factory.inspect(fragments=0)

    def _admit(self, new: dict[str, _File], keys: Any) -> None:
        named = pa.schema([(key, pa.null()) for key in keys.names])
        faults = [(self.path, schemas.misfit(self.schema, named))]
        for name, file in new.items():
            faults.append((name, schemas.misfit(self.schema, file.schema) if file.rows else None))
            with _reading(name):
                self._key_values(name, file, self.schema)
        for name, fault in faults:
            if fault:
                raise TypeMismatchError(
                    f'"{name}": {fault}. A dataset keeps its schema: cache the path again, with '
                    "schema= to fix its columns for good"
                )

    def _key_values(self, name: str, file: _File, schema: Any) -> Any:
        """A file that has a key's column, as those of Polars do, knows its values better."""
        own = set(file.schema.names)
        keys = pa.schema([field for field in _for_keys(schema, file) if field.name not in own])
        return ds.HivePartitioning(keys).parse(name.removeprefix(self._base))

    def _scan(self, name: str, schema: Any) -> Iterator[Any]:
        file = self._files[name]
        if file.rows and not schema.names:
            yield pa.record_batch([pa.nulls(file.rows)], ["rows"]).select([])
        elif file.rows:
            keys = self._key_values(name, file, schema)
            fragment = file.format.make_fragment(name, _LOCAL, keys)
            for batch in _scan(fragment, _for_keys(schema, file)):
                yield batch if batch.schema == schema else batch.cast(schema)


class Fragments(Files):
    """The files of a pyarrow dataset, which are always the same ones."""

    __slots__ = ("_fragments",)

    def __init__(self, schema: Any, fragments: list[Any]) -> None:
        by_column = (ds.ParquetFileFormat, ds.IpcFileFormat, ds.OrcFileFormat or ())
        super().__init__(schema, all(isinstance(each.format, by_column) for each in fragments))
        self._fragments: dict[str, tuple[Any, dict[str, Any]]] = {}
        for index, fragment in enumerate(fragments):
            is_repeated = fragment.path in self._fragments
            name = f"{fragment.path} (fragment {index})" if is_repeated else fragment.path
            with _reading(name):
                self._fragments[name] = fragment, _part_of_file(fragment)

    def revisions(self) -> list[tuple[str, Revision]]:
        listed = []
        for name in self._fragments:
            revision = self.revision(name)
            if revision is None:
                raise SourceError(f'"{name}" is gone, and a pyarrow dataset is not listed again')
            listed.append((name, revision))
        return listed

    def revision(self, name: str) -> Revision | None:
        fragment = self._fragments[name][0]
        with _reading(name):
            if isinstance(fragment.filesystem, fs.LocalFileSystem):
                return _local_revision(fragment.path)
            info = fragment.filesystem.get_file_info(fragment.path)
            return (info.size or 0, (info.mtime_ns or 0) % 2**64) if info.is_file else None

    def _scan(self, name: str, schema: Any) -> Iterator[Any]:
        """A fragment remembers its footer, which may be of a file that has been replaced."""
        old, part = self._fragments[name]
        new = old.format.make_fragment(old.path, old.filesystem, old.partition_expression, **part)
        return _scan(new, self.schema, {name: ds.field(name) for name in schema.names})


def of_dataset(dataset: Any) -> Fragments | None:
    """None unless a pyarrow dataset's rows are just those of its files."""
    if not isinstance(dataset, ds.FileSystemDataset):
        return None
    try:
        fragments = list(dataset.get_fragments())
    except ValueError:  # it has a filter
        return None
    if any(fragment.filesystem is None for fragment in fragments):
        return None
    return Fragments(dataset.schema, fragments)


def _for_keys(schema: Any, file: _File) -> Any:
    """pyarrow cannot read a folder's name as a category without a list of them all."""
    text = pa.string(), pa.large_string()
    for index, field in enumerate(schema):
        kind = field.type
        is_category = pa.types.is_dictionary(kind) and not kind.ordered and kind.value_type in text
        if is_category and field.name not in file.schema.names:
            schema = schema.set(index, field.with_type(kind.value_type))
    return schema


def _part_of_file(fragment: Any) -> dict[str, Any]:
    if not isinstance(fragment, ds.ParquetFileFragment):
        return {}
    groups = [group.id for group in fragment.row_groups]
    return {} if groups == list(range(fragment.metadata.num_row_groups)) else {"row_groups": groups}


def _scan(fragment: Any, schema: Any, columns: dict[str, Any] | None = None) -> Iterator[Any]:
    """On this thread: the cache has its own, for several files at once."""
    for piece in _pieces(fragment):
        yield from piece.to_batches(
            schema, columns, batch_size=_BATCH_ROWS, batch_readahead=0, use_threads=False
        )


def _pieces(fragment: Any) -> Iterator[Any]:
    """A few row groups at a time, since pyarrow finishes a scan even if it is abandoned."""
    if not isinstance(fragment, ds.ParquetFileFragment):
        yield fragment
        return
    groups, rows = [], 0
    for group in fragment.row_groups:
        groups.append(group.id)
        rows += group.num_rows
        if rows >= _BATCH_ROWS:
            yield fragment.subset(row_group_ids=groups)
            groups, rows = [], 0
    if rows:
        yield fragment.subset(row_group_ids=groups)


def _inspect(name: str, revision: Revision) -> _File:
    """Each of pyarrow's formats knows its own files, and says why one is not."""
    if not os.path.isfile(name):  # to open a pipe would block
        raise SourceError(f'"{name}" is not a regular file')
    refusals = []
    for title, kind in ("Parquet", _PARQUET), ("Arrow", ds.IpcFileFormat()):
        fragment = kind.make_fragment(name, _LOCAL)
        try:
            schema = fragment.physical_schema
        except pa.ArrowInvalid as error:
            refusals.append(f"\n  as {title}: {str(error).replace(name, '...').strip()}")
            continue
        if len(set(schema.names)) < len(schema):
            twice = next(each for each in schema.names if schema.names.count(each) > 1)
            raise UnsupportedError(f'"{name}" has several columns named {twice!r}')
        return _File(revision, kind, schema, fragment.count_rows(use_threads=False))
    raise SourceError(
        f'"{name}" is neither a Parquet nor an Arrow file, or is not whole:{"".join(refusals)}\n'
        "Cache a pyarrow.dataset.Dataset for other formats or only some files, and use Cache.open "
        "for a file that Sluice saved."
    )


def _is_hidden(path: str) -> bool:
    """Spark's rule. pyarrow's would also hide the rows of a key such as _day=1."""
    parts = path.split("/")
    return any(part.startswith(".") or (part.startswith("_") and "=" not in part) for part in parts)


def _revision_of(status: os.stat_result) -> Revision:
    """A copy may keep the time when a file was written, but not when it was last changed."""
    return status.st_size, hash((status.st_mtime_ns, status.st_ctime_ns)) % 2**64


def _local_revision(path: str) -> Revision | None:
    try:
        return _revision_of(os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:
        reason = "there is no such file or folder" if type(error) is FileNotFoundError else error
        raise SourceError(f'cannot read "{name}": {reason}') from error
