"""TPC-H's tables and queries, for benchmarks and tests. This imports only the standard library.

`frames` has the queries again, for Polars. They derive from the TPC Benchmark H specification of
the Transaction Processing Performance Council (tpc.org), with its parameters for validation.
Figures derived from them are not comparable to official TPC results.
"""

from __future__ import annotations

import subprocess
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .sql import Query, queries

__all__ = ["TABLES", "Query", "generate", "queries"]

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")


def generate(folder: Path, scale: float, names: Sequence[str] = TABLES) -> dict[str, Path]:
    """Each table's Parquet file. tpchgen-cli makes those that the folder lacks."""
    paths = {name: folder / f"{name}-{scale:g}.parquet" for name in names}
    if missing := [name for name, path in paths.items() if not path.exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        generator = Path(sysconfig.get_path("scripts"), "tpchgen-cli")
        options = [f"--scale-factor={scale}", f"--tables={','.join(missing)}", "--quiet"]
        with tempfile.TemporaryDirectory(dir=folder) as partial:
            subprocess.run([generator, "parquet", *options, f"--output-dir={partial}"], check=True)
            for name in missing:
                Path(partial, f"{name}.parquet").rename(paths[name])
    return paths
