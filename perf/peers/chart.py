"""The ratios as a small SVG of horizontal bars."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from .report import NOTICE

_WIDTH, _ROW = 640, 20
_LEFT, _RIGHT = 130, 520  # the ends of the axis
_PEERS = {"duckdb": "DuckDB", "polars": "Polars", "chdb": "chDB", "vortex": "Vortex"}


class Bar(NamedTuple):
    name: str
    ratio: float
    peer: str


class _Axis:
    """Logarithmic, so that a gain and a loss of the same factor are equally long."""

    def __init__(self, ratios: list[float]) -> None:
        self.low = math.floor(math.log2(min(1, *ratios)))
        self.high = math.ceil(math.log2(max(2, *ratios)))

    def x(self, ratio: float) -> int:
        share = (math.log2(ratio) - self.low) / (self.high - self.low)
        return round(_LEFT + share * (_RIGHT - _LEFT))


def draw(panels: dict[str, list[Bar]], path: Path) -> None:
    axis = _Axis([bar.ratio for bars in panels.values() for bar in bars])
    title = "How many times as fast Sluice is as the fastest peer, on one thread"
    shapes = [_text(10, _ROW, title, 'font-size="14" font-weight="bold"')]
    top = 2 * _ROW
    for heading, bars in panels.items():
        shapes += _panel(heading, bars, axis, top)
        top += (len(bars) + 3) * _ROW
    shapes.append(_text(10, top - 10, NOTICE, 'font-size="10" fill="#666"'))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}" '
        'font-family="sans-serif" font-size="12" fill="#222">\n'
        f'<rect width="{_WIDTH}" height="{top}" fill="#fff"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _panel(heading: str, bars: list[Bar], axis: _Axis, top: int) -> Iterator[str]:
    yield _text(10, top + 4, heading, 'fill="#666"')
    top += _ROW // 2
    bottom = top + len(bars) * _ROW
    for tick in (2.0**power for power in range(axis.low, axis.high + 1)):
        colour = "#666" if tick == 1 else "#e4e4e4"
        yield f'<path d="M{axis.x(tick)} {top}V{bottom}" stroke="{colour}"/>'
        yield _text(axis.x(tick), bottom + 14, f"{tick:g}x", 'text-anchor="middle" fill="#666"')
    for y, bar in zip(range(top, bottom, _ROW), bars, strict=True):
        start, end = sorted((axis.x(1), axis.x(bar.ratio)))
        colour = "#1f6fb2" if bar.ratio >= 1 else "#c8452d"
        yield f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="14" fill="{colour}"/>'
        yield _text(_LEFT - 8, y + 14, bar.name, 'text-anchor="end"')
        yield _text(end + 6, y + 14, f"{bar.ratio:.1f}x {_PEERS[bar.peer]}")


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(text)}</text>'
