"""Each engine over Sluice, against the same engine over its own tables in memory.

The exit status tells of wrong answers, not of missed targets.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from .. import tables
from ..dashboard import hits
from ..report import Report
from . import sessions, suites
from .race import Pair, cached, race

_SUITES = ("tpch", "clickbench")


def main(options: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse_args(options)
    amounts = arguments.scale, arguments.rows, arguments.threads, arguments.repeats
    if any(each is not None and each <= 0 for each in amounts):
        parser.error("the scale factor, rows, threads and repeats must be positive")
    os.environ["POLARS_MAX_THREADS"] = str(arguments.threads)  # read once, on import
    hosts = {name: sessions.find(name) for name in arguments.hosts}
    report = Report(arguments.json)
    for suite in _suites(arguments):
        wanted = [
            each
            for each in suite.questions
            if any(fnmatchcase(each.name, pattern) for pattern in arguments.queries)
        ]
        if wanted:
            rows = {name: read() for name, read in suite.tables.items()}
            datasets = cached(rows, arguments.threads)
            for host in hosts.values():
                pair = Pair(host, rows, datasets, arguments.threads)
                race(pair, suite.name, wanted, arguments.repeats, report)
                del pair
    if report.is_empty:
        parser.error("nothing matches that choice of suites and queries")
    return report.conclude()


def _suites(arguments: argparse.Namespace) -> Iterator[suites.Suite]:
    if "tpch" in arguments.suites:
        yield suites.tpc_h(tables.BUILD, arguments.scale)
    if "clickbench" in arguments.suites:
        for sample in tables.find(["hits"], ()):
            yield suites.click_bench(hits.enlarged(sample), arguments.rows)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench peers hosts", description=__doc__)
    add = parser.add_argument
    add("-e", "--hosts", nargs="+", choices=sessions.NAMES, default=sessions.NAMES)
    add("-d", "--suites", nargs="+", choices=_SUITES, default=_SUITES)
    add("-q", "--queries", nargs="+", default=["*"], help="names or patterns, such as 'q0?'")
    add("-s", "--scale", type=float, default=1, help="of TPC-H; by default 1")
    add("--rows", type=int, help="the first rows of ClickBench's table; by default all")
    add("-t", "--threads", type=int, default=os.cpu_count(), help="by default one for each CPU")
    add("-r", "--repeats", type=int, help="by default 3 to 101, by how long a run takes")
    add("--json", type=Path, default=tables.BUILD / "hosts.json", help="where the figures go")
    return parser
