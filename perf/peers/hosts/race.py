"""One host on both kinds of table: its answers are compared, and then its times."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import geometric_mean
from typing import NamedTuple

import pyarrow as pa

import sluice

from ..dashboard.answers import rows_of
from ..engines.base import Run
from ..engines.sluice import unlimited_cache
from ..report import Report, verdict
from ..timing import Timing, interleave
from .sessions import Session
from .suites import Question

_SECONDS_A_QUERY = 0.4
_STILL_IN_THE_RUNNING = 1.3  # times the best first run


class Trial(NamedTuple):
    """The first run of one of a session's plans."""

    run: Run
    result: pa.Table
    seconds: float


def cached(tables: Mapping[str, pa.Table], threads: int) -> dict[str, sluice.Dataset]:
    """Sluice gets no choice: the tables' own types, at the default level."""
    cache = unlimited_cache(threads)
    datasets = {name: cache.cache(table) for name, table in tables.items()}
    for each in datasets.values():
        each.count()
    return datasets


class Pair:
    """Two sessions of a host, of which one has its own tables and the other has Sluice's."""

    def __init__(
        self,
        host: type[Session],
        tables: Mapping[str, pa.Table],
        datasets: Mapping[str, sluice.Dataset],
        threads: int,
    ) -> None:
        self.host, self.threads = host, threads
        self.own, self.sluice = host(threads), host(threads)
        for name, table in tables.items():
            self.own.load(name, table)
            self.sluice.register(name, datasets[name])
        self.sluice_bytes = sum(each.storage().memory_bytes for each in datasets.values())

    def fault(self, question: Question) -> str | None:
        """What is wrong with an answer over Sluice, by any of the host's plans."""
        expected = next(iter(self.own.plans(question).values()))()
        return self.fault_among(question, expected, try_plans(self.sluice, question))

    def fault_among(
        self, question: Question, expected: pa.Table, trials: Mapping[str, Trial]
    ) -> str | None:
        """Results may differ in their ties and in the last bits of floats. One that differs is
        held against all the rows that the host, over its own tables, chooses from."""
        answer, rows = None, rows_of(expected)
        for plan, trial in trials.items():
            if (found := rows_of(trial.result)) != rows:
                unordered = next(iter(self.own.plans(question.unordered()).values()))
                answer = answer or question.answer(unordered())
                if fault := answer.fault(found):
                    return f"{fault} ({plan})" if plan else fault
        return None


def try_plans(session: Session, question: Question) -> dict[str, Trial]:
    trials = {}
    for plan, run in session.plans(question).items():
        timing = Timing()
        result = timing.measure(run)
        trials[plan] = Trial(run, result, timing.median)
    return trials


def race(
    pair: Pair, suite: str, questions: list[Question], repeats: int | None, report: Report
) -> None:
    """A query with a wrong answer is reported and left out."""
    title = f"{pair.host.name}, {suite}"
    report.table(
        f"{title}, {pair.threads} threads: median ms ± half the IQR",
        {"query": 6, "ratio": 7, "own tables": 12, "over Sluice": 12, "": 0},
    )
    ratios = {}
    for question in questions:
        own, ours = try_plans(pair.own, question), try_plans(pair.sluice, question)
        if fault := pair.fault_among(question, next(iter(own.values())).result, ours):
            report.fail(f"{title}, {question.name}: {fault}")
            continue
        (own_plan, own_time), (our_plan, our_time) = _fastest([own, ours], repeats)
        ratios[question.name] = ratio = own_time.median / our_time.median
        plans = f" {own_plan}, {our_plan}" if own_plan else ""
        report.row(question.name, f"{ratio:.2f}x", own_time, our_time, plans)
        report.record(
            "hosts", race=title, query=question.name, ratio=ratio, own=own_time, sluice=our_time
        )
    if ratios:
        _summarize(pair, title, ratios, report)


def _fastest(sides: list[dict[str, Trial]], repeats: int | None) -> list[tuple[str, Timing]]:
    """Each side's best plan."""
    runs: dict[tuple[int, str], Run] = {}
    for side, trials in enumerate(sides):
        bar = min(each.seconds for each in trials.values()) * _STILL_IN_THE_RUNNING
        runs |= {(side, plan): each.run for plan, each in trials.items() if each.seconds <= bar}
    timings = interleave(runs, repeats, _SECONDS_A_QUERY)
    ranked = sorted(timings.items(), key=lambda each: each[1].median, reverse=True)
    best = {side: (plan, timing) for (side, plan), timing in ranked}
    return [best[side] for side in range(len(sides))]


def _summarize(pair: Pair, title: str, ratios: dict[str, float], report: Report) -> None:
    targets, own_bytes = pair.host.targets, pair.own.table_bytes()
    mean, (least, worst) = (
        geometric_mean(ratios.values()),
        min(zip(ratios.values(), ratios, strict=True)),
    )
    memory = pair.sluice_bytes / own_bytes
    report.note(
        f"Geometric mean of {len(ratios)} queries: {mean:.2f}x, target {targets.mean}x, "
        f"{verdict(mean >= targets.mean)}.\n"
        f"The least: {least:.2f}x for {worst}, target {targets.least}x, "
        f"{verdict(least >= targets.least)}.\n"
        f"Memory: {pair.sluice_bytes / 1e6:,.0f} MB against {own_bytes / 1e6:,.0f}, {memory:.2f}x, "
        f"target {targets.memory:.2f}x, {verdict(memory <= targets.memory)}."
    )
    report.record(
        "hosts_means", race=title, queries=len(ratios), ratio=mean, least=least, memory=memory
    )
