"""What the tests share: the settings that must not change an answer, and strict comparisons."""

import math
import os
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from isas import ISAS
from sluice import Cache, StorageLevel

ROOT = Path(__file__).parents[4]
TABLES = ["flights", "weather", "planes", "flights-3m"]
ENCODINGS = ["packing", "runs", "dictionary", "alp", "symbols", "patches", "deltas"]

SETTINGS = {
    "default": {},
    **{isa: {"isa": isa} for isa in ISAS if isa != Cache().isa},
    "threads": {"threads": 3},
    "no pruning": {"disabled": ["pruning"]},
    "no runs": {"disabled": ["runs", "pruning"]},
    "no runs or dictionary": {"disabled": ["runs", "dictionary", "pruning"]},
    "no packing or alp": {"disabled": ["packing", "alp", "pruning"]},
    "plain": {"disabled": [*ENCODINGS, "pruning"], "threads": 1},
}

LEVELS = [name for name in vars(StorageLevel) if name.isupper() and name != "MEMORY_AND_DISK_DESER"]


def shared(name):
    if not os.environ.get("SLUICE_DATA"):
        pytest.skip("SLUICE_DATA does not name the directory of public data")
    return Path(os.environ["SLUICE_DATA"], name)


def shared_table(name):
    return pq.read_table(shared(f"tables/{name}.parquet"))


def partitions(table, count=1):
    """A source with lineage."""
    size = -(-len(table) // count)
    return [lambda start=size * i: table.slice(start, size) for i in range(count)]


def cached(cache, batches=1, /, **columns):
    table = pa.table(columns)
    return cache.cache(partitions(table, batches), schema=table.schema)


def write_files(folder, files):
    """Each is given as bytes, or as the columns of a Parquet file."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            pq.write_table(pa.table(content), folder / name)
    return folder


def computed(query, expr):
    result = pa.table(query.select(result=expr))
    result.validate(full=True)
    return result[0]


def oracle(table):
    """DuckDB with its own copy of the table, as `t`: over Arrow's copy it loses NaN rows."""
    connection = duckdb.connect(config={"threads": 1})
    connection.register("arrow", table)
    connection.execute("CREATE TABLE t AS FROM arrow")
    connection.unregister("arrow")
    return connection


def rows(data):
    return list(zip(*(column.to_pylist() for column in pa.table(data).columns), strict=True))


def value(query):
    ((only,),) = rows(query)
    return only


def assert_same_rows(actual, expected):
    """In any order, and with floats to nine digits. The leading columns must tell rows apart."""

    def order(row):
        return [(cell is None, cell) for cell in row]

    actual, expected = sorted(rows(actual), key=order), sorted(rows(expected), key=order)
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        for a, b in zip(ours, theirs, strict=True):
            assert a == b or (isinstance(a, float) and math.isclose(a, b, rel_tol=1e-9)), (
                f"{ours} != {theirs}"
            )


def assert_identical(actual, expected):
    """The same schema, with its metadata, and the same values, with floats bit for bit."""
    actual = pa.table(actual)
    actual.validate(full=True)
    assert actual.schema.equals(expected.schema, check_metadata=True), actual.schema
    assert actual.num_rows == expected.num_rows
    for name, ours, theirs in zip(
        actual.column_names, actual.columns, expected.columns, strict=True
    ):
        if has_dictionary(ours.type):
            assert ours.to_pylist() == theirs.to_pylist(), name
        else:
            assert bits(ours).equals(bits(theirs)), name


def bits(column):
    if not pa.types.is_floating(column.type):
        return column
    integer = pa.type_for_alias(f"uint{column.type.bit_width}")
    return pa.chunked_array([chunk.view(integer) for chunk in column.chunks], integer)


def has_dictionary(kind):
    return pa.types.is_dictionary(kind) or any(
        has_dictionary(kind.field(i).type) for i in range(kind.num_fields)
    )
