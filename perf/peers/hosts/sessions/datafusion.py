"""DataFusion, whose own tables have a partition for each thread, and strings as views."""

from __future__ import annotations

import pyarrow as pa
from datafusion import SessionConfig, SessionContext

import sluice
import sluice.datafusion

from ...dashboard.sql import DATAFUSION
from ...engines.base import Run
from ..suites import Question
from . import Session, Targets

_BATCH_ROWS = 8192  # DataFusion's default


class DataFusion(Session):
    name = "DataFusion"
    targets = Targets(mean=1, least=0.5, memory=1 / 4)

    def __init__(self, threads: int) -> None:
        self._context = SessionContext(SessionConfig().with_target_partitions(threads))
        self._threads = threads
        self._bytes = 0

    def load(self, name: str, table: pa.Table) -> None:
        whole = table.combine_chunks()
        batches = [_with_views(each) for each in whole.to_batches(_BATCH_ROWS)]
        share = -(-len(batches) // self._threads)
        partitions = [batches[start : start + share] for start in range(0, len(batches), share)]
        self._context.register_record_batches(name, partitions)
        self._bytes += pa.Table.from_batches(batches).get_total_buffer_size()

    def register(self, name: str, dataset: sluice.Dataset) -> None:
        sluice.datafusion.register(self._context, name, dataset)

    def table_bytes(self) -> int:
        return self._bytes

    def plans(self, question: Question) -> dict[str, Run]:
        statement = question.sql(DATAFUSION)
        return {"": lambda: self._context.sql(statement).to_arrow_table()}


def _with_views(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Each batch gets buffers of its own, as from a file, since DataFusion charges an operator
    for the whole of every buffer that it holds."""
    fields = [
        field.with_type(pa.string_view()) if field.type == pa.string() else field
        for field in batch.schema
    ]
    return pa.concat_batches([batch]).cast(pa.schema(fields))


SESSION = DataFusion
