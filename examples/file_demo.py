"""Caches a Parquet or Arrow file, shows how it is stored, and times queries that suit it."""

import argparse
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

import sluice
from sluice import Aggregate, Dataset, Expr, Query, col

RUNS = 10
SHOWN_ROWS = 8
FEW_GROUPS = 1000
SAMPLE_ROWS = 10_000

# What pyarrow raises for a date of infinity, a time zone that is not known here, and the like.
PYTHON_LACKS_IT = (OverflowError, ValueError, LookupError)

READERS: dict[str, Callable[[BinaryIO], pa.Table]] = {
    "Parquet": lambda file: pq.ParquetFile(file).read(),
    "an Arrow or Feather file": feather.read_table,
    "an Arrow stream": lambda file: pa.ipc.open_stream(file).read_all(),
}


def read(path: Path) -> pa.Table:
    """Each of pyarrow's readers knows its own format, and says why a file is not in it."""
    refusals = []
    with path.open("rb") as file:
        for name, reader in READERS.items():
            try:
                file.seek(0)
                return reader(file)
            except (OSError, pa.ArrowException) as error:
                refusals.append(f"\n  as {name}: {printable(str(error).strip())}")
    raise ValueError("it is damaged, or in none of these formats" + "".join(refusals))


def distinct_values(dataset: Dataset, column: int) -> list[object]:
    """Those of the first rows, in order, or none if the column cannot be ordered."""
    sample = sluice.Cache().cache(dataset.select(value=column).limit(SAMPLE_ROWS))
    try:
        ordered = sample.filter(col("value") <= col("value"))
        values = pa.table(ordered.group_by("value").agg())["value"].to_pylist()
        return sorted(value for value in values if value == value)
    except (sluice.Error, *PYTHON_LACKS_IT):
        return []


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal128(kind)
    )


def choose_queries(dataset: Dataset) -> list[tuple[str, Query]]:
    """A filter on the most varied number, and its aggregates by a column with few values."""
    fields = list(pa.schema(dataset))
    values = [distinct_values(dataset, index) for index in range(len(fields))]
    usable = [index for index in range(len(fields)) if values[index]]
    if not usable:
        return [("count(*)", dataset.agg(count=sluice.count()))]

    def merit(index: int) -> tuple[bool, bool, int]:
        """Integers come second, because they are so often identifiers."""
        kind = fields[index].type
        return is_number(kind), not pa.types.is_integer(kind), len(values[index])

    measure = max(usable, key=merit)
    name = fields[measure].name
    threshold = values[measure][len(values[measure]) * 3 // 4]
    try:
        condition: Expr = col(measure) >= threshold  # type: ignore[operator]
        where = f"{name} >= {threshold}"
    except sluice.Error:
        condition, where = col(measure).is_not_null(), f"{name} IS NOT NULL"
    queries = [(f"count(*) WHERE {where}", dataset.filter(condition).agg(count=sluice.count()))]

    aggregates: dict[str, Aggregate] = {
        "count": sluice.count(),
        "min": col(measure).min(),
        "max": col(measure).max(),
    }
    if is_number(fields[measure].type):
        aggregates["mean"] = col(measure).mean()
    title = f"{', '.join(aggregates)} of {name}"
    keys = [index for index in usable if index != measure and 1 < len(values[index]) <= FEW_GROUPS]
    if not keys:
        return [*queries, (title, dataset.agg(**aggregates))]
    key = min(keys, key=lambda index: (is_number(fields[index].type), len(values[index])))
    grouped = dataset.group_by(key).agg(**aggregates)
    return [*queries, (f"{title} GROUP BY {fields[key].name}", grouped)]


def printable(cell: object) -> str:
    text = f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    return text if text.isprintable() else repr(text)


def to_python(cell: pa.Scalar) -> object:
    """Or the number that is stored, for a time that Python cannot hold."""
    try:
        return cell.as_py()
    except PYTHON_LACKS_IT:
        return f"{cell.type}({cell.value})"


def show(title: str, query: Query, rows: int) -> None:
    seconds = min(timeit.repeat(lambda: pa.table(query), number=1, repeat=RUNS))
    print(f"\n{printable(title)}")
    print(f"{seconds * 1e3:.3f} ms, {rows / seconds / 1e6:,.0f} million rows a second")
    result = pa.table(query)
    columns = [map(to_python, column) for column in result.slice(0, SHOWN_ROWS).columns]
    for row in [result.column_names, *zip(*columns, strict=True)]:
        print("  " + " ".join(f"{printable(cell):>16}" for cell in row))
    if len(result) > SHOWN_ROWS:
        print(f"  and {len(result) - SHOWN_ROWS:,} more groups")


def demonstrate(table: pa.Table, name: str) -> None:
    cache = sluice.Cache(threads=1)
    start = time.perf_counter()
    dataset = cache.cache(table, name=name)
    rows = dataset.count()
    print(f"Sluice {sluice.__version__}, with {cache.isa} kernels")
    print(f"Cached {rows:,} rows in {time.perf_counter() - start:.2f} s")
    queries = choose_queries(dataset)
    print(f"\n{dataset.storage()}")
    print(f"Times are the best of {RUNS}, on one thread.")
    for title, query in queries:
        show(title, query, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    try:
        table = read(path)
        table.validate(full=True)  # the readers trust the sizes and offsets in a file
    except (OSError, ValueError, pa.ArrowException) as error:
        sys.exit(f"cannot read {path}: {error}")
    try:
        demonstrate(table, printable(path.name))
    except (OSError, ValueError, sluice.Error, pa.ArrowException) as error:
        sys.exit(f"cannot cache and query {path}: {error}")


if __name__ == "__main__":
    main()
