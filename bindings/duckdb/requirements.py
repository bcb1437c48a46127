"""What the package depends on, for scikit-build-core."""

import re
from collections.abc import Mapping
from pathlib import Path


def dynamic_metadata(settings: object, project: Mapping[str, object]) -> dict[str, list[str]]:
    """The extension is compiled against one DuckDB, and the Sluice of this very tree."""
    here = Path(__file__).resolve().parent
    duckdb = re.findall(r"^duckdb==\S+", (here / "sources.txt").read_text(), re.MULTILINE)
    return {"dependencies": [*duckdb, f"sluice-cache @ {here.parents[1].as_uri()}"]}
