"""Compares Sluice with its peers. The exit status tells of wrong answers, not of missed targets."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import pyarrow as pa

from . import (
    compare,
    dashboard,
    engines,
    hosts,
    kernels,
    scaling,
    selectivity,
    sizes,
    sweep,
    tables,
    threads,
)
from .report import Report
from .settings import Settings

_SECTIONS = {
    "compare": compare,
    "threads": threads,
    "sweep": sweep,
    "dashboard": dashboard,
    "selectivity": selectivity,
    "sizes": sizes,
    "scaling": scaling,
    "kernels": kernels,
}
_ENGINES = (*engines.NAMES, "hyper")
_EXAMPLES = """examples:
  ./dev bench peers                                  everything but scale factor 10
  ./dev bench peers compare -d lineitem -s 1 10      both scale factors, in one chart
  ./dev bench peers compare -d lineitem -q q6 -e sluice -r 5000     a loop to profile
  ./dev bench peers sweep --seed 7                   other columns, and other mixtures of them
  ./dev bench peers sweep -q 'group*text'            the shapes that have those words in their names
  ./dev bench peers dashboard -q 'q1?' hubs          ten of ClickBench's queries, and another
  ./dev bench peers hosts --help                     engines over Sluice, against their own tables
"""


def main() -> int:
    if sys.argv[1:2] == ["hosts"]:  # apart, since the sections hold Polars to one thread for good
        return hosts.main(sys.argv[2:])
    parser = _parser()
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(_SECTIONS):
        parser.error(f"no section {unknown.pop()!r}: choose from {', '.join(_SECTIONS)}")
    if min(arguments.scales) <= 0 or (arguments.repeats is not None and arguments.repeats <= 0):
        parser.error("scale factors and repeats must be positive")
    if arguments.seed < 0:
        parser.error("the seed must not be negative")
    if "hyper" in arguments.engines and arguments.sections != ["dashboard"]:
        parser.error("hyper runs only in the section 'dashboard'")
    pa.set_cpu_count(1)  # DuckDB reads Arrow tables through pyarrow's pool
    settings = Settings(
        arguments.datasets,
        arguments.scales,
        arguments.seed,
        [name for name in _ENGINES if name in arguments.engines],
        arguments.queries,
        arguments.repeats,
        arguments.verbose,
        arguments.chart,
        arguments.library,
    )
    report = Report(arguments.json)
    for name in arguments.sections or _SECTIONS:
        _SECTIONS[name].run(settings, report)
    if report.is_empty:
        parser.error("nothing matches that choice of sections, datasets and queries")
    return report.conclude()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench peers",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(_SECTIONS)}; by default all")
    for short, flag, names, default in (
        ("-d", "--datasets", tables.NAMES, tables.NAMES),
        ("-e", "--engines", _ENGINES, ()),
    ):
        add(
            short,
            flag,
            nargs="+",
            choices=names,
            default=default,
            metavar="NAME",
            help=", ".join(names),
        )
    add("-s", "--scales", nargs="+", type=float, default=[1], help="of lineitem; by default 1")
    add(
        "--seed", type=int, default=1, help="of the sweep, whose peers are by default the first two"
    )
    add("-q", "--queries", nargs="+", default=["*"], help="names or patterns, such as 'group-*'")
    add("-r", "--repeats", type=int, help="by default 3 to 101, by how long a run takes")
    add("-v", "--verbose", action="store_true", help="show every form tried, and columns' sizes")
    add("--json", type=Path, default=tables.BUILD / "results.json", help="where the figures go")
    add("--chart", type=Path, default=tables.BUILD / "chart.svg", help="where the charts go")
    add("--library", type=Path, help="a shared libsluice for `kernels`; by default one is built")
    return parser


if __name__ == "__main__":
    sys.exit(main())
