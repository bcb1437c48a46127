"""Caches a table and queries it, as consumer.c does."""

import math

import pyarrow as pa

import sluice

table = pa.table({"delay": [2, 75, 130, math.nan]})
flights = sluice.Cache().persist(table, sluice.StorageLevel.MEMORY_ONLY_SER)
print(flights.filter(sluice.col("delay") > 60).count(), "late")
