"""The one schema of rows that were written at different times, by different programs.

pyarrow's rules of promotion decide. Layouts count for nothing: text may be small, large, in views
or in a dictionary.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ..errors import TypeMismatchError


def common_schema(files: Iterable[tuple[str, Any, int]], keys: Any) -> Any:
    """Every column of any file, which comes with its name and its rows, and then the other keys.

    A file without rows has no say in a type that another has, since its writer could only guess.
    """
    found: dict[str, tuple[Any, str]] = {}  # each column's field, and a file that has it
    seen: list[Any] = []
    for name, schema, rows in sorted(files, key=lambda file: file[2] == 0):
        if any(schema.equals(each) for each in seen[-8:]):
            continue
        seen.append(schema)
        for field in schema:
            known, first = found.setdefault(field.name, (field, name))
            kind = _common_type(known.type, field.type) if rows else known.type
            if kind is None:
                raise TypeMismatchError(
                    f'column {field.name!r} is {known.type} in file "{first}", but {field.type} in '
                    f'file "{name}": give schema= to say which it is'
                )
            found[field.name] = known.with_type(kind), first
    fields = [_roomy(field) for field, _ in found.values()]
    fields += [key for key in keys if key.name not in found]

    # pandas' notes on the columns would be wrong for those that have been widened.
    is_as_written = all(found[field.name][0].type == field.type for field in seen[0])
    return pa.schema(fields, seen[0].metadata if is_as_written else None)


def misfit(wanted: Any, found: Any, narrows: bool = False) -> str | None:
    """Why rows cannot join those of another schema, if the reason is a column that they have.

    If it `narrows`, integers may be wider and times finer: their values are checked later.
    """
    types = dict(zip(wanted.names, wanted.types, strict=True))
    for field in found:
        kind = types.get(field.name)
        if kind is None and not _is_unnamed_index(field.name):
            return f"the dataset has no column {field.name!r}"
        if kind is None or (narrows and _differ_in_range(kind, field.type)):
            continue
        if _is_ordered(kind) and not (_is_ordered(field.type) or pa.types.is_null(field.type)):
            return f"column {field.name!r} has no order, but the dataset's categories have one"
        if _common_type(_plain(kind), _plain(field.type)) != _plain(kind):
            return f"column {field.name!r} is {field.type}, but the dataset's is {kind}"
    return None


def expect_all(wanted: Any, found: Any) -> None:
    """For rows to append, in which a column that is left out is more likely a mistake."""
    counts = Counter(found.names)
    fault = misfit(wanted, found, narrows=True)
    for name in wanted.names:
        if not fault and counts[name] != 1 and (counts[name] or not _is_unnamed_index(name)):
            fault = f"they have {counts[name] or 'no'} columns named {name!r}"
    if fault:
        raise TypeMismatchError(f"cannot append the rows: {fault}")


def column_for(field: Any, batch: Any) -> Any:
    """Of a batch that `expect_all` has passed, and so lacks at most an index."""
    index = batch.schema.get_field_index(field.name)
    try:
        return pa.nulls(len(batch), field.type) if index < 0 else batch[index].cast(field.type)
    except pa.ArrowException as error:
        raise TypeMismatchError(f"cannot append column {field.name!r}: {error}") from error


def _differ_in_range(a: Any, b: Any) -> bool:
    if pa.types.is_timestamp(a) and pa.types.is_timestamp(b):
        return bool(a.tz == b.tz)
    return any(test(a) and test(b) for test in (pa.types.is_integer, pa.types.is_duration))


def _is_ordered(kind: Any) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.ordered)


def _is_unnamed_index(name: str) -> bool:
    """pandas adds this to any frame that has been filtered or sorted."""
    return re.fullmatch(r"__index_level_\d+__", name) is not None


def _common_type(a: Any, b: Any) -> Any:
    if a == b:
        return a
    for pair in (a, b), (_plain(a), _plain(b)):
        try:
            both = [pa.schema({"": kind}) for kind in pair]
            return pa.unify_schemas(both, promote_options="permissive").types[0]
        except pa.ArrowException:
            continue
    return None


def _plain(kind: Any) -> Any:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if pa.types.is_string(kind) or pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary(kind) or pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _plain(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_plain(kind.key_type), _plain(kind.item_type))
    return kind


def _roomy(field: Any) -> Any:
    """A later file may lack the column, or have more categories."""
    kind = field.type
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        kind = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return field.with_type(kind).with_nullable(True)
