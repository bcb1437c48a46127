"""Whole dashboard queries: ClickBench's, and the same kinds on the public tables.

`query` is the form in which `clickbench` and `analyses` list them, and `engines`, `sql` and
`frames` spell them. `hits` makes ClickBench's table, and `answers` checks results.
"""

from __future__ import annotations

from statistics import geometric_mean

from .. import tables
from ..outcomes import Outcome
from ..report import Report, verdict
from ..settings import Settings
from . import analyses, clickbench, hits
from .engines import NAMES
from .race import Track

_MEAN_TARGET = 3
_LEAST_TARGET = 0.8


def run(settings: Settings, report: Report) -> None:
    engines = [name for name in NAMES if name in (settings.chosen_engines or NAMES)]
    lists = analyses.queries()
    names = [name for name in lists if name in settings.datasets]
    public: list[Outcome] = []
    for table in tables.find(names, ()):
        if table.name == "hits":
            _run_clickbench(table, engines, settings, report)
        if wanted := [each for each in lists[table.name] if settings.wants(each.name)]:
            public += Track(table, (), engines, settings, report).race(wanted)
    _show("the public tables", public, engines, report)


def _run_clickbench(
    sample: tables.Table, engines: list[str], settings: Settings, report: Report
) -> None:
    wanted = [each for each in clickbench.queries(sample.columns) if settings.wants(each.name)]
    if not wanted:
        return
    table = hits.enlarged(sample)
    report.note(f"\n{hits.describe(table)}")
    outcomes = Track(table, hits.ORDER, engines, settings, report).race(wanted)
    _show("ClickBench", outcomes, engines, report)
    if "sluice" in engines:
        right = sum("sluice" in each.timings for each in outcomes)
        report.note(
            f"Ran wholly inside Sluice, with DuckDB's answers: {right} of {len(wanted)}, "
            f"{verdict(right == len(wanted))}."
        )
        report.record("clickbench_answers", right=right, queries=len(wanted))


def _show(title: str, outcomes: list[Outcome], engines: list[str], report: Report) -> None:
    if not outcomes:
        return
    headings = {"query": 18, "ratio": 7} | dict.fromkeys(engines, 11) | {" fastest peer": 0}
    report.table(f"{title}, worst first: median ms on one thread, ± half the IQR", headings)
    for each in sorted(outcomes, key=lambda each: each.ratio() or float("inf")):
        ratio, peer = each.ratio(), each.fastest_peer
        remark = f" {peer} ({each.forms[peer]})" if peer else ""
        report.row(
            each.name,
            f"{ratio:.2f}x" if ratio else "-",
            *(each.timings.get(name, "-") for name in engines),
            " from statistics alone, so in no ratio" if each.from_statistics else remark,
        )
        report.record("dashboard", tables=title, **each.to_json())
    if ratios := [ratio for each in outcomes if (ratio := each.ratio())]:
        mean, least = geometric_mean(ratios), min(ratios)
        report.note(
            f"\nGeometric mean of {len(ratios)} queries: {mean:.2f}x, target {_MEAN_TARGET}x, "
            f"{verdict(mean >= _MEAN_TARGET)}. The least: {least:.2f}x, target {_LEAST_TARGET}x, "
            f"{verdict(least >= _LEAST_TARGET)}."
        )
        report.record("dashboard_means", tables=title, queries=len(ratios), ratio=mean, least=least)
