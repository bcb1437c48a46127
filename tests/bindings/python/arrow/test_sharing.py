"""Dictionaries and string views come out by their codes, with one copy of each value."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import sluice
from sluice import col, row_id
from support import partitions

ROWS = 5000
LONG = [f"{i:03}" * 100 for i in range(20)]


def coded(indices, entries, kind="int32", *, ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(indices, kind), entries, ordered=ordered)


def positions(count, shape="random", rows=ROWS):
    found = np.random.default_rng(count).integers(0, count, rows)
    n = np.arange(rows)
    return {
        "random": found,
        "runs": np.sort(found),
        "constant": np.full(rows, count - 1),
        "some null": np.ma.array(found, mask=(n % 7 == 0) | (n // 1024 == 1)),
        "mostly null": np.ma.array(found, mask=n % 97 != 5),
        "all null": np.ma.array(found, mask=True),
    }[shape]


SHAPES = ["random", "runs", "constant", "some null", "mostly null", "all null"]


def selections(dataset):
    """Queries that read by whole vectors, under masks and by lists, each with its rows."""
    n = np.arange(ROWS)
    yield dataset, n
    for most in 1, 5, 200, 3000:
        yield dataset.filter(col("n") < most), n[n * 7 % ROWS < most]


def with_key(**columns):
    return pa.table({**columns, "n": np.arange(ROWS) * 7 % ROWS})


def checked(data, name="x"):
    column = pa.table(data)[name]
    column.validate(full=True)
    return column


def text_size(arrays):
    """Of the distinct buffers that views point into."""
    return sum({b.address: b.size for array in arrays for b in array.buffers()[2:]}.values())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    ("kind", "entries"),
    [
        ("int8", pa.array(["pear", "fig", "", "apple"])),
        ("uint8", pa.array(range(255, -1, -1), "int16")),
        ("int16", pa.array([f"label {i * 37 % 900}" for i in range(900)], "large_string")),
        ("uint32", pa.array(LONG, pa.string_view())),
        ("int64", pa.array([2.5, -0.0, 0.0, float("inf")])),
        ("uint16", pa.array([True, False])),
        ("uint64", pa.array([Decimal(7), Decimal(-(10**50))], pa.decimal256(60, 0))),
    ],
    ids=lambda each: str(getattr(each, "type", each)),
)
def test_a_categorical_keeps_its_indices_and_entries(cache, kind, entries, ordered, shape):
    array = coded(positions(len(entries), shape), entries, kind, ordered=ordered)
    for query, rows in selections(cache.cache(with_key(x=array))):
        (found,) = checked(query).chunks
        assert found.type == array.type
        assert found.dictionary == entries
        assert found.indices == array.indices.take(rows)
        (found,) = checked(query.select(col("x").encoded())).chunks
        assert found.to_pylist() == array.take(rows).to_pylist()


def test_null_and_repeated_entries_are_imported_as_their_values(cache):
    entries = pa.array(["skipped", "b", None, "a", "b"]).slice(1)
    for ordered in False, True:
        array = coded(positions(4, "some null", ROWS + 3), entries, "int8", ordered=ordered)[3:]
        assert checked(cache.cache(pa.table({"x": array}))).to_pylist() == array.to_pylist()


@pytest.mark.parametrize("index", [-1, 3])
def test_a_bad_index_among_many_good_ones_is_refused(cache, index):
    indices = pa.array([*[0, 1, 2] * 100, index], "int8")
    array = pa.DictionaryArray.from_arrays(indices, ["a", "b", "c"], safe=False)
    with pytest.raises(sluice.Error, match=f"column 'x'.*index {index} is out of range"):
        cache.cache(pa.table({"x": array})).count()


@pytest.mark.parametrize("shape", SHAPES)
def test_views_point_into_one_copy_of_each_value(cache, shape):
    plain = pa.array([*LONG, "", "inline"]).take(positions(22, shape) * 5 % 22)
    dataset = cache.cache(with_key(x=plain.cast(pa.string_view())))
    ids = pa.table(dataset.select(row_id()))["row_id"]
    backward = np.arange(ROWS)[::-1]
    for query, rows in [*selections(dataset), (dataset.take(ids.take(backward)), backward)]:
        found = checked(query)
        assert found.to_pylist() == plain.take(rows).to_pylist()
        assert text_size(found.chunks) < 21 * 300


def test_a_selective_export_takes_only_the_entries_that_it_uses(cache):
    plain = pa.array([f"{i:020}" for i in range(2000)]).take(positions(2000))
    dataset = cache.cache(with_key(x=plain.cast(pa.string_view())))
    few = dataset.filter(col("n") < 50)
    assert text_size(checked(few).chunks) <= 50 * 20
    assert len(checked(few.select(col("x").encoded())).chunk(0).dictionary) <= 50


def test_values_are_shared_inside_other_types(cache):
    views = pa.array(LONG).take(positions(20, "some null")).cast(pa.string_view())
    labels = coded(positions(3, "some null"), ["c", "b", "a", "unused"], "int8")
    ends = np.minimum(np.arange(ROWS + 1) // 2 * 3, ROWS).astype("int32")
    hidden = pa.array(views.is_null())
    fields = [pa.field("v", views.type, nullable=False), pa.field("l", labels.type, nullable=False)]
    table = with_key(
        x=pa.ListArray.from_arrays(ends, views),
        y=pa.ListArray.from_arrays(ends, labels),
        z=pa.StructArray.from_arrays([views, labels], fields=fields, mask=hidden),
    )
    for query, rows in selections(cache.cache(table)):
        for name in "xyz":
            expected = table[name].to_pylist()
            assert checked(query, name).to_pylist() == [expected[row] for row in rows]
        assert text_size(chunk.values for chunk in checked(query).chunks) <= 20 * 300


def test_shared_values_are_cut_with_a_column_whose_indices_overflow(cache):
    halves = [
        coded(np.arange(ROWS // 2) % 100, pa.array(range(k, k + 100)), "int8") for k in (0, 100)
    ]
    text = pa.array(LONG).take(positions(20, "some null"))
    table = pa.table({"x": pa.chunked_array(halves), "v": text.cast(pa.string_view()), "e": text})
    query = cache.cache(table).select("x", "v", col("e").encoded())
    assert checked(query).num_chunks > 1
    for name in "xve":
        assert checked(query, name).to_pylist() == table[name].to_pylist()


@pytest.mark.parametrize("kind", ["encoded", "views", "unordered", "ordered"])
@pytest.mark.parametrize("threads", [1, 3])
def test_batches_with_one_stored_dictionary_give_one_that_outlives_the_cache(kind, threads):
    labels = pa.array([f"label {i * 37 % 900:020}" for i in range(900)])
    array = coded(positions(800, "some null"), labels, "int16", ordered=kind == "ordered")
    plain = array.dictionary_decode()
    table = with_key(x={"encoded": plain, "views": plain.cast(pa.string_view())}.get(kind, array))
    cache = sluice.Cache(threads=threads)
    dataset = cache.cache(partitions(table, 4), schema=table.schema)
    dataset.count()
    query = dataset.filter(col("n") < 2000)
    found = checked(query.select(col("x").encoded() if kind == "encoded" else "x"))
    dataset.unpersist(blocking=True)
    del cache, dataset, query

    holders = [chunk if kind == "views" else chunk.dictionary for chunk in found.chunks]
    assert len(holders) == 4
    assert len({holder.buffers()[2].address for holder in holders}) == 1
    assert found.to_pylist() == plain.filter(table["n"].to_numpy() < 2000).to_pylist()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["string", "large_string", "binary"])
def test_strings_cast_to_views_share_their_text(cache, kind, shape):
    values = pa.array(LONG, kind).take(pa.array(positions(len(LONG), shape)))
    views = pa.binary_view() if kind == "binary" else pa.string_view()
    dataset = cache.cache(with_key(x=values))
    for query, rows in selections(dataset):
        found = checked(query.select(x=col("x").cast(views)))
        assert found.type == views
        assert found.to_pylist() == values.take(rows).to_pylist()
        assert text_size(found.chunks) <= sum(map(len, LONG))


def test_a_column_comes_in_several_layouts_at_once(cache):
    values = pa.array([*LONG, "", "short"]).take(pa.array(positions(22, "some null")))
    nested = pa.StructArray.from_arrays([values], ["y"], mask=pa.array(np.arange(ROWS) % 5 == 0))
    table = with_key(x=values, s=nested, coded=values.dictionary_encode())
    dataset, views = cache.cache(table), pa.string_view()
    columns = {"x": col("x"), "y": col("s").field("y"), "coded": col("coded")}
    for query in dataset, dataset.sort("n"), dataset.filter(col("n") < 99).limit(50):
        for name, column in columns.items():
            found = query.select(a=column.cast(views), b=column, c=column.cast(pa.large_string()))
            expected = checked(query.select(x=column)).to_pylist()
            assert pa.schema(found).types[::2] == [views, pa.large_string()]
            assert all(checked(found, each).to_pylist() == expected for each in "abc"), name


@pytest.mark.parametrize("nulls", [False, True])
def test_views_of_neighbouring_entries_take_only_those(cache, nulls):
    """Each of the partitions, which share a dictionary, has a stretch of it or all of it."""
    n = np.arange(16 * ROWS)
    codes = np.where(n < 8 * ROWS, n // 10, n * 7919 % (8 * ROWS // 10))
    plain = pa.array([f"label {i:034}" for i in range(codes.max() + 1)])
    plain = plain.take(pa.array(codes, mask=(n % 7 == 0) & nulls))
    table = pa.table({"x": plain.cast(pa.string_view()), "n": n})
    dataset = cache.cache(partitions(table, 16), schema=table.schema)
    assert checked(dataset).to_pylist() == plain.to_pylist()
    assert "shared" in dataset.storage().columns[0].encodings
    found = checked(dataset.filter(col("n").between(3 * ROWS + 10, 4 * ROWS - 1)))
    assert found.to_pylist() == plain[3 * ROWS + 10 : 4 * ROWS].to_pylist()
    assert nulls or text_size(found.chunks) == (ROWS - 10) // 10 * 40
