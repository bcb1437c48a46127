"""TPC-H and ClickBench have DuckDB's own answers."""

import pytest

import suites


@pytest.mark.parametrize("suite", suites.NAMES)
def test_every_query(suite, tmp_path):
    assert suites.faults("duckdb", suite, tmp_path) == {}
