"""A cache that lives on: a folder of Parquet files, a day at a time, shared by two processes."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import sluice
from sluice import col

ROWS_A_DAY = 30_000
SHOPS = ["Lima", "Oslo", "Pune"]


def sales_of(day: int) -> pa.Table:
    rows = range(ROWS_A_DAY)
    return pa.table(
        {
            "day": [day] * ROWS_A_DAY,
            "shop": [SHOPS[row % 3] for row in rows],
            "cents": [100 * day + row % 300 for row in rows],
            "note": [f"receipt {day}-{row}" for row in rows],
        }
    )


def serve(file: Path, shop: str) -> tuple[str, int, int]:
    """A worker's answer, and the bytes of chunks that it keeps to itself."""
    sales = sluice.Cache().open(file, mmap=True)
    total = sales.filter(col("shop") == shop).agg(cents=col("cents").sum()).to_arrow()
    private = sum(column.memory_bytes for column in sales.storage().columns)
    return shop, total["cents"][0].as_py(), private


def main(home: Path) -> None:
    folder, file = home / "sales", home / "sales.sluice"
    for day in 1, 2, 3:
        pq.write_to_dataset(sales_of(day), folder, partition_cols=["day"])

    sales = sluice.Cache(memory_limit="256MB").cache(folder)
    by_day = sales.group_by("day").agg(sales=sluice.count(), cents=col("cents").sum()).sort("day")
    print(f"Three days, of which only {' and '.join(by_day.explain().columns)} are read:")
    print(by_day.head())

    pq.write_to_dataset(sales_of(4), folder, partition_cols=["day"])
    sales.refresh().append(sales_of(5)).drop_before("day", 3)
    print("\nAfter a new file, an append, and the end of the first two days:")
    print(by_day.head())

    sales.save(file, compress=False)
    print("\nTwo processes map the file:")
    with ProcessPoolExecutor(
        2, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for shop, cents, private in pool.map(serve, [file, file], SHOPS[:2]):
            print(f"{shop} took {cents:,} cents, with {private} bytes of chunks in private memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
