"""Caches TPC-H lineitem in Spark on one core, with each serializer in turn."""

from __future__ import annotations

import argparse
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import pyspark
from peers import tables

from spark import trial

SERIALIZER = "spark.sql.cache.serializer"
ARROW = {SERIALIZER: "org.apache.spark.sql.execution.columnar.ArrowCachedBatchSerializer"}
CONTENDERS = {
    "Default": {},
    "Arrow": ARROW,
    "Arrow, zstd": ARROW | {"spark.sql.execution.arrow.compression.codec": "zstd"},
    "Sluice": {
        SERIALIZER: "sluice.spark.CacheSerializer",
        "spark.jars": str(tables.ROOT / "build/spark/sluice-spark.jar"),
    },
}

# Each measure, and the largest share of the default serializer's figure that Sluice aims for.
MEASURES: dict[str, tuple[Callable[[trial.Result], float], float]] = {
    "Memory, MB": (lambda result: result.memory_bytes / 1e6, 0.35),
    "Build, ms": (lambda result: result.build.median * 1e3, 1),
    "Q6, ms": (lambda result: result.q6.median * 1e3, 1 / 3),
    "Full scan, ms": (lambda result: result.scan.median * 1e3, 1),
}


def print_row(first: str, cells: list[str]) -> None:
    print(f"| {first:<16} |", *(f"{cell:>13} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench spark", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor (default: 1)")
    lineitem = tables.lineitem(parser.parse_args().scale)
    print(f"Spark {pyspark.__version__}, {lineitem.rows:,} rows.")
    print("Figures derived from TPC-H are not comparable to official TPC results.\n")

    print_row("Serializer", list(MEASURES))
    results = {}
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as processes:
        expected = processes.submit(trial.uncached_answers, lineitem.path).result()
        for name, settings in CONTENDERS.items():
            results[name] = processes.submit(trial.run, lineitem.path, settings, expected).result()
            print_row(name, [f"{figure(results[name]):,.0f}" for figure, _ in MEASURES.values()])

    shares = [
        (figure(results["Sluice"]) / figure(results["Default"]), target)
        for figure, target in MEASURES.values()
    ]
    print_row("Sluice / default", [f"{share:.0%}" for share, _ in shares])
    print_row("Target", [f"{t:.0%}: {'hit' if share <= t else 'MISS'}" for share, t in shares])


if __name__ == "__main__":
    main()
