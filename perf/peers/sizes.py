"""Bytes in memory, statistics included, against DuckDB's compressed table and Parquet."""

from __future__ import annotations

from collections import Counter
from statistics import geometric_mean

import pyarrow as pa
import pyarrow.parquet as pq

from sluice import StorageLevel

from .engines import duckdb, sluice
from .report import Report, verdict
from .settings import Settings
from .tables import Table

# The most that each level may take, as a multiple of Parquet with zstd, by geometric mean.
_TARGETS = {"default": 1.25, "serialized": 1.0}


def run(settings: Settings, report: Report) -> None:
    headings = dict.fromkeys(("arrow", "default", "serialized", "duckdb", "parquet"), 14)
    ratios = {"default/duckdb": 14, "": 4, "default/parquet": 15, "ser./parquet": 12}
    report.table(
        "Sizes in bytes; Parquet is pyarrow's, with zstd", {"table": 14} | headings | ratios
    )
    measured = []
    for table in settings.tables:
        measured.append(sizes := _measure(table))
        hit = sizes["default"] < sizes["duckdb"]
        report.row(
            table.name,
            *(f"{sizes[name]:,}" for name in headings),
            f"{sizes['default'] / sizes['duckdb']:.2f}",
            verdict(hit),
            *(f"{sizes[level] / sizes['parquet']:.2f}" for level in _TARGETS),
        )
        report.record("sizes", table=table.name, bytes=sizes, smaller_than_duckdb=hit)
        if settings.verbose:
            report.note(str(sluice.build(table.read()).storage()))
    for level, target in _TARGETS.items():
        mean = geometric_mean(sizes[level] / sizes["parquet"] for sizes in measured)
        hit = mean <= target
        report.note(
            f"Geometric mean of {level}/parquet: {mean:.2f}, at most {target:g}, {verdict(hit)}"
        )
        report.record("size_means", level=level, ratio=mean, target=target, hit=hit)


def _measure(table: Table) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for rows in map(table.read, table.column_groups()):
        sizes.update(
            arrow=rows.nbytes,
            default=sluice.build(rows).storage().memory_bytes,
            serialized=sluice.build(rows, StorageLevel.MEMORY_AND_DISK_SER).storage().memory_bytes,
            duckdb=duckdb.table_bytes(duckdb.load_compressed(rows)),
            parquet=_parquet_bytes(rows),
        )
    return sizes


def _parquet_bytes(rows: pa.Table) -> int:
    sink = pa.MockOutputStream()
    pq.write_table(rows, sink, compression="zstd")
    return int(sink.size())
