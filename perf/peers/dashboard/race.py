"""Races queries on one table, with each engine in its fastest form for each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..engines.base import Form, Source
from ..outcomes import Outcome, check_cores
from ..report import Report
from ..settings import Settings
from ..tables import Table
from ..timing import Timing, interleave
from . import engines
from .answers import Answer
from .engines import Copy
from .engines.sluice import Sluice
from .query import Query
from .sql import DUCKDB, Dialect

_SECONDS_A_QUERY = 0.4
_TRIAL_RUNS = 5
_TRIAL_SECONDS = 0.05
_STILL_IN_THE_RUNNING = 1.5  # times the best so far, which is what a cold first run may cost


@dataclass(frozen=True)
class _Contender:
    copy: Copy
    label: str
    run: Callable[[], Any]
    trial: Timing = field(default_factory=Timing)

    @property
    def least(self) -> float:
        return min(self.trial.seconds)


@dataclass(frozen=True)
class Track:
    table: Table
    sorted_on: tuple[str, ...]
    engines: list[str]
    settings: Settings
    report: Report

    def race(self, queries: list[Query]) -> list[Outcome]:
        """Loading takes longer than racing, so the queries share one copy in each form."""
        needed = set(self.sorted_on).union(*(each.columns for each in queries))
        source = Source(self.table.read([name for name in self.table.columns if name in needed]))
        copies = {name: self._load(name, source) for name in self.engines}
        return [self._race(source, copies, each) for each in queries]

    def _load(self, name: str, source: Source) -> dict[Form, Copy]:
        self.report.progress(f"{f'Loading {self.table.name} into {name}':40}")
        engine = engines.find(name)
        forms = engine.forms(source, self.sorted_on)
        return {form: engine(source, self.sorted_on, form) for form in forms}

    def _race(self, source: Source, copies: dict[str, dict[Form, Copy]], query: Query) -> Outcome:
        """An engine that answers wrongly is reported and left out."""
        self.report.progress(f"{query.name:40}")
        title = f"{query.name} on {self.table.name}"
        answer = Answer(source.table, Dialect(DUCKDB).candidates(query), query.limit)
        if not answer.length:
            self.report.fail(f"{title} has an empty result")
        winners = {}
        for name, forms in copies.items():
            best, result = self._fastest(name, forms, query)
            if fault := answer.fault(best.copy.rows(result)):
                self.report.fail(f"{title}, by {name} ({best.label}): {fault}")
            else:
                winners[name] = best
        runs = {name: each.run for name, each in winners.items()}
        timings = interleave(runs, self.settings.repeats, _SECONDS_A_QUERY)
        check_cores(title, timings, self.report)
        ours = [each.copy for each in winners.values() if isinstance(each.copy, Sluice)]
        unread = any(not each.reads_chunks(query) for each in ours)
        labels = {name: each.label for name, each in winners.items()}
        return Outcome(query.name, 1, timings, labels, query.from_statistics or unread)

    def _fastest(self, name: str, forms: dict[Form, Copy], query: Query) -> tuple[_Contender, Any]:
        """With its result. The least time decides, since noise only ever adds."""
        contenders = [
            _Contender(copy, ", ".join(filter(None, (*form, plan))) or "plain", run)
            for form, copy in forms.items()
            for plan, run in copy.plans(query).items()
        ]
        results = {each.label: each.trial.measure(each.run) for each in contenders}
        for _ in range(1, _TRIAL_RUNS):
            bar = min(each.least for each in contenders) * _STILL_IN_THE_RUNNING
            for each in contenders:
                is_close = each.least < bar and len(each.trial.seconds) == 1
                if is_close or sum(each.trial.seconds) < _TRIAL_SECONDS:
                    each.trial.measure(each.run)
        if self.settings.verbose:
            for each in contenders:
                self.report.note(f"  {each.least * 1e3:10.3f}  {query.name}, {name}: {each.label}")
        best = min(contenders, key=lambda each: each.least)
        return best, results[best.label]
