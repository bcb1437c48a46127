"""The suites of `./dev bench peers hosts`, on small tables."""

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from peers.hosts import sessions
from peers.hosts.race import Pair, cached
from peers.hosts.suites import click_bench, tpc_h
from peers.tables import Table

from support import shared_table

NAMES = ("tpch", "clickbench")


def faults(host, name, folder):
    """What is wrong with the host's answers over Sluice, by query. The tables go in the folder."""
    suite = small(name, folder)
    pair = pair_of(host, suite)
    return {each.name: fault for each in suite.questions if (fault := pair.fault(each))}


def small(name, folder):
    """TPC-H's lineitem has two batches."""
    return tpc_h(folder, 0.02) if name == "tpch" else click_bench(_hits(folder))


def pair_of(host, suite):
    threads = pl.thread_pool_size()
    tables = {name: read() for name, read in suite.tables.items()}
    return Pair(sessions.find(host), tables, cached(tables, threads), threads)


def _hits(folder):
    """The real sample, whose times are integers."""
    hits = shared_table("hits")
    for name, column in {
        "EventTime": pc.multiply(hits["EventTime"], 10**6).cast(pa.timestamp("us")),
        "EventDate": hits["EventDate"].cast(pa.int32()).cast(pa.date32()),
    }.items():
        hits = hits.set_column(hits.schema.get_field_index(name), name, column)
    pq.write_table(hits, folder / "hits.parquet")
    return Table("hits", folder / "hits.parquet")
