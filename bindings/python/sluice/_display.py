"""A pyarrow table as text for a terminal, and as HTML for a notebook."""

from __future__ import annotations

import html
import shutil
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from . import _arrow
from ._arguments import printable

_CELL_CHARACTERS = 40
_HTML_COLUMNS = 100
_GAP = "  "


class _Column(NamedTuple):
    name: str
    type: str
    cells: list[str | None]
    is_number: bool


def as_text(table: Any) -> str:
    """With as many columns as fit the terminal."""
    room = shutil.get_terminal_size().columns + len(_GAP)
    shown: list[list[str]] = []
    for column in _columns(table):
        lines = [column.name, column.type, *("null" if c is None else c for c in column.cells)]
        width = max(map(_width, lines))
        room -= width + len(_GAP)
        if shown and room < 0:
            break
        lines.insert(2, "-" * width)
        shown.append([_pad(line, width, column.is_number) for line in lines])
    rows = [_GAP.join(cells).rstrip() for cells in zip(*shown, strict=True)]
    return "\n".join(rows + _omitted(table, len(shown)))


def as_html(table: Any) -> str:
    columns = list(islice(_columns(table), _HTML_COLUMNS))
    names = "".join(f"<th>{html.escape(column.name)}</th>" for column in columns)
    types = "".join(f"<td><small>{html.escape(column.type)}</small></td>" for column in columns)
    rows = (
        "".join(f"<td>{'<i>null</i>' if c is None else html.escape(c)}</td>" for c in cells)
        for cells in zip(*(column.cells for column in columns), strict=True)
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    notes = "".join(f"<p>{note}</p>" for note in _omitted(table, len(columns)))
    # These classes keep a notebook from setting the text between two dollar signs as a formula.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead><tr>{names}</tr><tr>{types}</tr></thead><tbody>{body}</tbody></table>{notes}"
    )


def _columns(table: Any) -> Iterator[_Column]:
    types = _arrow.library("pyarrow").types
    for index, field in enumerate(table.schema):
        tests = types.is_integer, types.is_floating, types.is_decimal
        cells = [_cell(scalar) for scalar in table[index]]
        is_number = any(test(field.type) for test in tests)
        yield _Column(_shorten(field.name), _shorten(str(field.type)), cells, is_number)


def _cell(scalar: Any) -> str | None:
    try:
        value = scalar.as_py()
    except (OverflowError, ValueError, LookupError):  # a time or a zone that Python does not have
        value = f"{scalar.type}({getattr(scalar, 'value', '...')})"
    if isinstance(value, float) and str(scalar.type) in ("float", "halffloat"):
        value = float(f"{value:.7g}")  # the rest is from widening it
    return None if value is None else _shorten(str(value))


def _shorten(text: str) -> str:
    text = printable(text[: _CELL_CHARACTERS + 1])
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 3] + "..."


def _width(text: str) -> int:
    """In a terminal's cells."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


def _pad(text: str, width: int, is_number: bool) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if is_number else text + spaces


def _omitted(table: Any, shown: int) -> list[str]:
    if table.num_columns == 0:
        return ["no columns"]
    more = table.num_columns - shown
    return [f"and {more:,} more column{'s' * (more > 1)}"] if more else []
