"""Runs TPC-H on tables cached by Sluice, with its planner rules, and by Spark itself."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from contextlib import ExitStack, closing
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean, median

import pyspark
import tpch

from spark.cluster import SCAN, Cluster

BUILD = Path(__file__).parents[2] / "build"
JAR = "sluice-spark-3.5.jar" if pyspark.__version__.startswith("3.") else "sluice-spark.jar"

SERIALIZER = "spark.sql.cache.serializer"
ARROW = {SERIALIZER: "org.apache.spark.sql.execution.columnar.ArrowCachedBatchSerializer"}
RIVALS = {
    "default": {},
    "uncompressed": {"spark.sql.inMemoryColumnarStorage.compressed": "false"},
    "arrow": ARROW,
    "arrow-zstd": ARROW | {"spark.sql.execution.arrow.compression.codec": "zstd"},
}
SLUICE = {
    SERIALIZER: "sluice.spark.CacheSerializer",
    "spark.sql.extensions": "sluice.spark.Extensions",
    "spark.jars": str(BUILD / "spark" / JAR),
}

TARGETS = {"q06": 5.0, "q01": 10.0}
MEAN_TARGET, LEAST_TARGET = 1.5, 0.9


def common_settings(scale: float, executors: int) -> dict[str, str]:
    """Spark's defaults are for a large cluster. These suit a small one, for every contender."""
    megabytes = int(1024 + 4096 * scale / max(executors, 1))
    return {
        "spark.master": f"local-cluster[{executors},1,{megabytes}]" if executors else "local[1]",
        "spark.executor.memory": f"{megabytes}m",
        "spark.executor.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.driver.memory": f"{2048 if executors else megabytes}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": str(2 * max(executors, 1)),
        "spark.sql.autoBroadcastJoinThreshold": "64m",
        "spark.sql.codegen.cache.maxEntries": "2000",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench spark", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=1, help="TPC-H's scale factor (default: 1)")
    add("--queries", nargs="+", default=["q*"], help="such as q06, 'q1?' or scan (default: all 22)")
    add("--rivals", nargs="+", choices=RIVALS, default=["uncompressed"], help="Spark's settings")
    add("--executors", type=int, default=2, help="of one core each; 0 is local mode (default: 2)")
    add("--rounds", type=int, default=2, help="timed runs of each query, at least (default: 2)")
    add("--seconds", type=float, default=15, help="warm-up for each of q01 and q06 (default: 15)")
    arguments = parser.parse_args()
    known = {query.name: query.sql for query in tpch.queries(arguments.scale)} | {"scan": SCAN}
    arguments.queries = {
        name: sql for name, sql in known.items() if any(fnmatch(name, q) for q in arguments.queries)
    }
    if not arguments.queries:
        parser.error("--queries matches none of q01 to q22, or scan")
    return arguments


def print_row(first: str, cells: list[str]) -> None:
    print(f"| {first:<10} |", *(f"{cell:>12} |" for cell in cells), flush=True)


def check(clusters: Mapping[str, Cluster], queries: Mapping[str, str]) -> None:
    """This also warms up every JVM."""
    for name, sql in queries.items():
        answers = {contender: cluster.answer(sql) for contender, cluster in clusters.items()}
        for contender, answer in answers.items():
            if answer != answers["sluice"]:
                raise SystemExit(f"{name}: sluice and {contender} give different answers")


def race(clusters: Mapping[str, Cluster], sql: str, rounds: int, seconds: float) -> list[float]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all alike.

    Each first runs for `seconds` untimed: the JIT takes many short queries to compile the planner.
    A short query gets more rounds.
    """
    for cluster in clusters.values():
        spent = 0.0
        while spent < seconds:
            spent += cluster.seconds(sql)
    laps: list[list[float]] = []
    while len(laps) < rounds or sum(map(sum, laps)) < max(seconds / 2, 2 * rounds):
        laps.append([cluster.seconds(sql) for cluster in clusters.values()])
    return [median(times) for times in zip(*laps, strict=True)]


def print_verdict(name: str, ratio: float, target: float) -> None:
    print(f"{name}: {ratio:.2f} times; target {target:g}: {'hit' if ratio >= target else 'MISS'}")


def main() -> None:
    arguments = parse_arguments()
    queries = arguments.queries
    tables = [table for table in tpch.TABLES if any(table in sql for sql in queries.values())]
    files = tpch.generate(BUILD / "peers", arguments.scale, tables)
    common = common_settings(arguments.scale, arguments.executors)
    contenders = {name: RIVALS[name] for name in arguments.rivals} | {"sluice": SLUICE}
    print(f"Spark {pyspark.__version__}, {common['spark.master']}, scale {arguments.scale:g}.")
    print("Figures derived from TPC-H are not comparable to official TPC results.\n")

    ratios = {}
    with ExitStack() as stack:
        clusters = {
            name: stack.enter_context(closing(Cluster(common | settings, arguments.executors)))
            for name, settings in contenders.items()
        }
        print_row("", [*clusters, "best/sluice"])
        caches = [cluster.cache(files) for cluster in clusters.values()]
        print_row("Memory, MB", [*(f"{cache.memory_bytes / 1e6:,.0f}" for cache in caches), ""])
        print_row("Build, ms", [*(f"{cache.build_seconds * 1e3:,.0f}" for cache in caches), ""])
        check(clusters, queries)
        # The shortest queries come last, when the JIT has done the most.
        for name in sorted(queries, key=lambda name: name in TARGETS):
            seconds = arguments.seconds if name in TARGETS else 0
            times = race(clusters, queries[name], arguments.rounds, seconds)
            ratios[name] = min(times[:-1]) / times[-1]
            print_row(f"{name}, ms", [*(f"{t * 1e3:,.0f}" for t in times), f"{ratios[name]:.2f}"])

    print()
    ratios.pop("scan", None)
    for name in (name for name in TARGETS if name in ratios):
        print_verdict(name, ratios[name], TARGETS[name])
    if len(ratios) > len(TARGETS):
        print_verdict(
            f"Geometric mean of {len(ratios)}", geometric_mean(ratios.values()), MEAN_TARGET
        )
        worst = min(ratios, key=ratios.__getitem__)
        print_verdict(f"The least, {worst}", ratios[worst], LEAST_TARGET)


if __name__ == "__main__":
    main()
