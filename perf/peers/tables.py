"""The tables: TPC-H lineitem, generated on first use, and the public ones under SLUICE_DATA."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tpch

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "peers"
SHARED = ("flights", "flights-3m", "weather", "planes", "hits", "bimbo", "meter", "smart-grid")
NAMES = ("lineitem", *SHARED)


@dataclass(frozen=True)
class Table:
    """A Parquet file, of which only the columns that are asked for are ever in memory."""

    name: str
    path: Path
    scale: float | None = None  # TPC-H's scale factor, for lineitem

    @property
    def rows(self) -> int:
        return int(pq.read_metadata(self.path).num_rows)

    @property
    def columns(self) -> list[str]:
        return list(pq.read_schema(self.path).names)

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        """Stored or derived columns; by default, all that are stored."""
        return pa.table({name: self._column(name) for name in columns or self.columns})

    def head(self, rows: int) -> pa.Table:
        return pa.table(next(pq.ParquetFile(self.path).iter_batches(rows)))

    def column_groups(self) -> list[list[str]]:
        """All the columns, in groups small enough to be held as Arrow and by an engine at once."""
        columns, width = self.columns, max(1, 250_000_000 // self.rows)
        return [columns[start : start + width] for start in range(0, len(columns), width)]

    def _column(self, name: str) -> pa.ChunkedArray:
        if name in _DERIVED:
            source, derive = _DERIVED[name]
            return pa.chunked_array([derive(self._column(source))])
        column = pq.read_table(self.path, columns=[name]).column(0)
        # Most of pyarrow.compute, which prepares the peers' forms, does not take views.
        return column.cast(pa.string()) if column.type == pa.string_view() else column


def lineitem(scale: float) -> Table:
    path = tpch.generate(BUILD, scale, ["lineitem"])["lineitem"]
    return Table(path.stem, path, scale)


def find(names: Sequence[str], scales: Sequence[float]) -> list[Table]:
    tables = [lineitem(scale) for scale in scales] if "lineitem" in names else []
    directory = os.environ.get("SLUICE_DATA")
    for name in (name for name in SHARED if name in names):
        if directory and (path := Path(directory, "tables", f"{name}.parquet")).exists():
            tables.append(Table(name, path))
        else:
            print(f"Skipping {name}: SLUICE_DATA does not hold tables/{name}.parquet")
    return tables


def as_floats(decimals: pa.ChunkedArray) -> pa.ChunkedArray:
    """The nearest doubles. Arrow's cast alone can be one off, which would move a filter's edge."""
    return pc.round(decimals.cast(pa.float64()), decimals.type.scale)


def _dense(keys: pa.ChunkedArray, count: int) -> pa.Array:
    return pa.array((keys.to_numpy() - 1) % count + 1)


def _scattered(like: pa.ChunkedArray) -> pa.Array:
    random = np.random.default_rng(1)
    return pa.array(random.choice(random.integers(-(2**63), 2**63, 1_000_000), len(like)))


def _named(keys: pa.ChunkedArray) -> pa.Array:
    names = pa.array([f"Customer#{key:09}" for key in range(200_001)])
    return names.take(_dense(keys, 200_000))


def _with_nulls(prices: pa.ChunkedArray) -> pa.Array:
    missing = np.random.default_rng(2).random(len(prices)) < 0.1
    return pa.array(as_floats(prices).to_numpy(), mask=missing)


# What lineitem lacks, and the column that each is made from. The numbers of keys do not grow with
# the scale factor; at 1, the dense keys are l_suppkey and l_partkey themselves.
_DERIVED: dict[str, tuple[str, Callable[[pa.ChunkedArray], pa.Array]]] = {
    "dense_10k": ("l_suppkey", lambda keys: _dense(keys, 10_000)),
    "dense_200k": ("l_partkey", lambda keys: _dense(keys, 200_000)),
    "scattered_1m": ("l_linenumber", _scattered),
    "names_200k": ("l_partkey", _named),
    "price_or_null": ("l_extendedprice", _with_nulls),
}
