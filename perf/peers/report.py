"""Results, printed as they come and kept as JSON."""

from __future__ import annotations

import json
import os
import platform
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import sluice

NOTICE = "Figures derived from TPC-H are not comparable to official TPC results."
_PACKAGES = (
    "sluice-cache duckdb polars datafusion chdb chdb-core tableauhyperapi vortex-data "
    "pyarrow numpy tpchgen-cli"
)


class Report:
    """The JSON file is rewritten with each result, so an interrupted run keeps what it had."""

    def __init__(self, path: Path) -> None:
        self.failures: list[str] = []
        self.is_empty = True
        self._path = path
        self._widths: list[int] = []
        hardware, versions = _hardware(), _versions()
        self._document: dict[str, Any] = {
            "notice": NOTICE,
            "date": datetime.now(UTC).isoformat(timespec="seconds"),
            "hardware": hardware,
            "versions": versions,
            "failures": self.failures,
        }
        for facts in hardware, versions:
            self.note(", ".join(f"{name} {value}" for name, value in facts.items()))
        self.note(NOTICE)

    def table(self, title: str, headings: dict[str, int]) -> None:
        """Starts a table, given each column's heading and width."""
        self._widths = list(headings.values())
        self.note(f"\n{title}")
        self.row(*headings)

    def row(self, first: str, *others: object) -> None:
        cells = (
            f"{cell!s:>{width}}" for cell, width in zip(others, self._widths[1:], strict=False)
        )
        self.note(" ".join((f"{first:<{self._widths[0]}}", *cells)).rstrip())

    def note(self, text: str) -> None:
        print(text, flush=True)

    def progress(self, text: str) -> None:
        """On a terminal, a line that the next one overwrites."""
        if sys.stdout.isatty():
            print(text, end="\r", flush=True)

    def record(self, section: str, /, **fields: object) -> None:
        self._document.setdefault(section, []).append(fields)
        self._save()

    def fail(self, message: str) -> None:
        """Something that voids a figure, such as a wrong answer. A missed target does not."""
        self.failures.append(message)
        self.note(f"FAILED: {message}")
        self._save()

    def conclude(self) -> int:
        """The exit status."""
        self.note(f"\nThe figures are in {self._path}")
        for failure in self.failures:
            print(f"FAILED: {failure}", file=sys.stderr)
        return 1 if self.failures else 0

    def _save(self) -> None:
        self.is_empty = False
        self._path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(self._document, indent=1, default=lambda each: each.to_json())
        self._path.write_text(text + "\n")


def verdict(hit: bool) -> str:
    return "hit" if hit else "MISS"


def _hardware() -> dict[str, object]:
    cpu = platform.machine()
    with suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        cpu = next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
    return {
        "cpu": cpu,
        "cores": os.cpu_count(),
        "isa": sluice.Cache().isa,
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "load": round(os.getloadavg()[0], 1),
    }


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
