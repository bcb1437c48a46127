"""Queries of a few rows, whose strings are in a shared dictionary of many more."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import sluice
from sluice import Cache, col
from support import assert_identical

ENTRIES, ROWS = 200_000, 12 * 65_536
ROW = np.arange(ROWS)

# The rows of each, and their entries. Up to a 64th of the entries are picked out one by one.
SELECTIONS = {
    "neighbours": (ROW // 20_000 == 3, 5000 + ROW % 1500),
    "scattered": ((ROW // 20_000 == 5) & (ROW % 3 == 0), ROW % 1700 * 113),
    "too_many": (ROW // 20_000 == 7, ROW % 9000 * 19),
    "everywhere": ((ROW > 170_000) & (ROW % 101 == 0), ROW // 700 * 31),
}


@pytest.fixture(scope="module")
def table():
    picks, kind = ROW * 7 % ENTRIES, np.zeros(ROWS, np.int8)
    for number, (is_selected, entries) in enumerate(SELECTIONS.values(), 1):
        picks[is_selected], kind[is_selected] = entries[is_selected], number
    urls = pa.array([f"https://example.com/{i:06}/{i * 7919 % 1009}" for i in range(ENTRIES)])
    url = urls.take(pa.array(picks, mask=ROW % 17 == 0))
    return pa.table({"url": url, "kind": kind, "is_odd": ROW % 2 == 1})


@pytest.fixture(scope="module", params=[1, 3])
def dataset(request, table, tmp_path_factory):
    path = tmp_path_factory.mktemp("selective") / "saved"
    Cache(threads=1).cache(table).save(path, compress=False)
    dataset = Cache(threads=request.param).open(path)
    assert dataset.count() == pa.table(dataset.select("url")).num_rows
    assert "shared-dictionary" in dataset.storage().columns[0].encodings
    return dataset


@pytest.mark.parametrize("kind", range(1, len(SELECTIONS) + 1), ids=list(SELECTIONS))
def test_a_few_rows_are_selected_computed_and_grouped(table, dataset, kind):
    ours, theirs = dataset.filter(col("kind") == kind), table.filter(pc.field("kind") == kind)
    assert_identical(ours, theirs)

    odd = sluice.when(col("is_odd")).then(col("url")).otherwise("")
    theirs = theirs.append_column("odd", pc.if_else(theirs["is_odd"], theirs["url"], ""))
    assert pa.table(ours.select(odd=odd))["odd"].equals(theirs["odd"])

    groups = ours.group_by("url", odd=odd).agg(count_all=sluice.count()).sort("url", "odd")
    expected = theirs.group_by(["url", "odd"]).aggregate([([], "count_all")])
    expected = expected.sort_by([("url", "ascending"), ("odd", "ascending")])
    assert pa.table(groups).to_pydict() == expected.to_pydict()

    distinct = pa.table(ours.agg(n=col("url").count_distinct()))
    assert distinct["n"][0].as_py() == pc.count_distinct(theirs["url"]).as_py()
