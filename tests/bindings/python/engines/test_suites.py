"""Every query of TPC-H and ClickBench gives a host's own answer over Sluice."""

import math
from decimal import Decimal

import duckdb
import pytest
from peers.dashboard.answers import rows_of
from peers.hosts.race import Trial

import suites


@pytest.mark.parametrize("suite", suites.NAMES)
@pytest.mark.parametrize("host", ["polars", "datafusion"])
def test_a_host_gives_its_own_answers(host, suite, tmp_path):
    assert suites.faults(host, suite, tmp_path) == {}


def test_the_frames_of_tpch_mean_what_its_sql_does(tmp_path):
    """Polars rounds each product of decimals."""
    suite = suites.small("tpch", tmp_path)
    polars, database = suites.pair_of("polars", suite).own, duckdb.connect()
    for name, read in suite.tables.items():
        database.register(name, read())
    for question in suite.questions:
        found = polars.plans(question)["streaming"]()
        expected = database.sql(question.sql({})).to_arrow_table()
        assert found.column_names == expected.column_names
        for ours, theirs in zip(rows_of(found), rows_of(expected), strict=True):
            assert all(map(is_close, ours, theirs)), (question.name, ours, theirs)


def is_close(found, expected):
    if isinstance(expected, (Decimal, float)):
        return math.isclose(found, expected, rel_tol=1e-5)
    return found == expected


def test_tied_rows_may_change_places_and_no_others(tmp_path):
    suite = suites.small("clickbench", tmp_path)
    pair = suites.pair_of("polars", suite)
    questions = {each.name: each for each in suite.questions}

    def fault(name, rows):
        run = pair.own.plans(questions[name])["streaming"]
        result = run()
        changed = result.take(rows)
        return pair.fault_among(questions[name], result, {"": Trial(run, changed, 0)})

    backwards = list(range(9, -1, -1))
    assert fault("q32", backwards) is None  # every count is 1
    assert "cannot be" in fault("q32", [0] * 10)
    assert "cannot be" in fault("q15", backwards)
    assert "9 rows" in fault("q15", list(range(9)))
