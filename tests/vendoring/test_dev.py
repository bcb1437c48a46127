"""What ./dev shows of a build."""

import os
import re
import subprocess

# Stands in for a build that fails after a hundred steps.
CMAKE = """#!/bin/sh
[ "$1" = --build ] || exit 0
seq -f '[%g/100] Building C object' 100
echo 'demo.c:1:1: error: oops'
exit 1
"""


def test_the_demo_shows_the_errors_of_its_build_and_not_the_steps(checkout, tmp_path):
    (tmp_path / "cmake").write_text(CMAKE)
    (tmp_path / "cmake").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(
        [checkout / "dev", "demo"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stdout.endswith("== Building with the release preset\ndemo.c:1:1: error: oops\n")


def test_an_unknown_spark_is_refused_with_the_versions_that_are_pinned(checkout):
    done = subprocess.run(
        [checkout / "dev", "test", "spark", "3.4"], capture_output=True, text=True
    )
    assert done.returncode == 2
    (offer,) = (line for line in done.stderr.splitlines() if "older" in line)
    pins = (checkout / "bindings/spark/releases.txt").read_text()
    assert re.findall(r"\d\.\d", offer) == re.findall(r"^pyspark==(\d\.\d)\.", pins, re.M)
