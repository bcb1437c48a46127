package sluice.spark

import org.apache.spark.SparkException
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/** Reads the batches of one partition: only the selected columns, and only the rows that pass.
  *
  * As with Spark's own readers, a row or a ColumnarBatch lasts until the next one is asked for.
  *
  * @param selected indices of the table's columns, which may repeat
  */
private[spark] final class Scan(form: Form.Structs, selected: Seq[Int]) {
  private val decoded = selected.distinct.toVector
  private val table = new Column(Form.Structs.of(decoded.map(form.children)))
  private val columns = selected.map(decoded.zip(table.children).toMap).toArray

  def toRows(input: Iterator[CachedBatch]): Iterator[InternalRow] = Rows(columns, decode(input))

  def toColumns(input: Iterator[CachedBatch]): Iterator[ColumnarBatch] =
    decode(input).map(new ColumnarBatch(columns.toArray[ColumnVector], _))

  /** Each step refills the table and gives its rows, of which there is at least one. All the
    * batches of a partition carry the same condition, or none.
    */
  private def decode(input: Iterator[CachedBatch]): Iterator[Int] = {
    val batches = input.buffered
    val condition = batches.headOption.collect { case FilteredBatch(_, term) => term }
    val handle = new Handle(form)
    Scan.prepare(handle, Query(condition, select = decoded.map(Term.ColumnAt)))
    val counts = batches.map(unwrap).flatMap { batch =>
      if (decoded.nonEmpty) scan(handle, batch)
      else Iterator.single(if (condition.isEmpty) batch.numRows else handle.count(batch))
    }
    handle.closeAfter(counts.filter(_ > 0))
  }

  private def scan(handle: Handle, batch: Batch): Iterator[Int] = {
    val fits = handle.add(batch) != Native.Outcome.Overflowed && handle.collect()
    assert(fits, "a scan computes nothing that could overflow")
    handle.reserve(0)
    handle.results(table)
  }

  private def unwrap(cached: CachedBatch): Batch = cached match {
    case FilteredBatch(batch, _) => batch
    case _ => cached.asInstanceOf[Batch]
  }
}

private[spark] object Scan {

  /** Skips batches by their statistics, and gives the condition to those that remain. */
  def prune(form: Form.Structs, condition: Term, input: Iterator[Batch]): Iterator[CachedBatch] = {
    val handle = new Handle(form)
    prepare(handle, Query(Some(condition)))
    handle.closeAfter(input.filter(handle.mayMatch).map(FilteredBatch(_, condition)))
  }

  private def prepare(handle: Handle, query: Query): Unit =
    if (!handle.prepare(query)) throw new SparkException("Sluice: the filter is past a limit")
}
