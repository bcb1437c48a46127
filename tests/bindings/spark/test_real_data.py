"""The public tables under SLUICE_DATA."""

import os
from pathlib import Path

import pytest
from harness import LEVELS, cached, fingerprint, long

PREDICATES = {
    "flights": "dep_delay > 60 AND origin IN ('JFK', 'LGA') OR tailnum IS NULL",
    "flights-3m": "delay BETWEEN 30 AND 90 AND destination LIKE 'S%'",
    "planes": "year < 2000 AND contains(manufacturer, 'BUS')",
    "weather": "temp >= 80.06 AND NOT humid > 50",
}


@pytest.mark.skipif("SLUICE_DATA" not in os.environ, reason="SLUICE_DATA is not set")
@pytest.mark.parametrize("name", PREDICATES)
@pytest.mark.parametrize("levels", [LEVELS[:1], long(LEVELS[1:])], ids=["default", "others"])
def test_answers_match_uncached_spark(spark, name, levels):
    frame = spark.read.parquet(str(Path(os.environ["SLUICE_DATA"], "tables", f"{name}.parquet")))
    queries = [frame, frame.where(PREDICATES[name])]
    expected = [fingerprint(query) for query in queries]
    assert 0 < expected[1][0] < expected[0][0]
    for level in levels:
        with cached(frame, level):
            assert [fingerprint(query) for query in queries] == expected, level
