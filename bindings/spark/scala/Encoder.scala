package sluice.spark

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarBatch}

/** Turns one partition into batches. Values are copied as they come, since sources reuse their rows
  * and vectors.
  */
private[spark] final class Encoder(form: Form.Structs) {
  import Encoder._

  private val handle = new Handle(form)
  private val table = new Column(form)
  private var bytes = 0L

  def fromRows(rows: Iterator[InternalRow]): Iterator[Batch] = batches {
    while (hasRoom && rows.hasNext) bytes += table.addRow(rows.next())
  }

  def fromColumns(input: Iterator[ColumnarBatch]): Iterator[Batch] = {
    var fields = Array.empty[SpecializedGetters]
    var start, length = 0
    batches {
      while (hasRoom && (start < length || input.hasNext)) {
        if (start == length) {
          val next = input.next()
          start = 0
          length = next.numRows
          fields = Array.tabulate(next.numCols)(i => new ColumnarArray(next.column(i), 0, length))
        }
        val end = start + (length - start).min(MaxRows - table.rows).min(SliceRows)
        bytes += table.addFields(fields, start, end)
        start = end
      }
    }
  }

  private def hasRoom: Boolean = table.rows < MaxRows && bytes < MaxBytes

  /** Fills the table and encodes it, until `fill` leaves it empty. */
  private def batches(fill: => Unit): Iterator[Batch] =
    handle.closeAfter(Iterator.continually { fill; flush() }.takeWhile(_.nonEmpty).flatten)

  private def flush(): Iterable[Batch] = {
    val encoded = ArrayBuffer.empty[Batch]
    val size = bytes.max(table.rows) // to the planner, a size of 0 suggests no rows
    handle.reserve(Copies * bytes) // a batch cannot do with less, if that is what Spark grants
    handle.encode(table, (rows, saved) => {
      encoded += Batch.copyOf(rows, size * rows / table.rows, saved)
    })
    table.clear()
    bytes = 0
    encoded
  }
}

private object Encoder {

  /** SLUICE_BATCH_ROWS. */
  private final val MaxRows = 65536

  /** Short of SLUICE_BATCH_BYTES, so that the last rows seldom spill into a batch of their own. */
  private final val MaxBytes = 12 << 20

  /** Of a batch in native memory: as it arrives, as it is staged, and at most one as chunks. */
  private final val Copies = 3

  /** Columnar input is copied this many rows at a time, between checks of the size. */
  private final val SliceRows = 256
}
