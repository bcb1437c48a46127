package sluice.spark

import java.util.Arrays

import scala.collection.AbstractIterator

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.types.DecimalType
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}
import org.apache.spark.unsafe.Platform

/** Decoded columns as UnsafeRows, which is what Spark's own operators take from a cache. */
private[spark] abstract class Rows(counts: Iterator[Int]) extends AbstractIterator[InternalRow] {
  private var index = 0

  /** The rows that the columns hold now. Each step of `counts` refills them, with one or more. */
  protected var count = 0

  /** Called for each index in turn, from 0 after every refill. */
  protected def rowAt(index: Int): InternalRow

  final def hasNext: Boolean = index < count || counts.hasNext && {
    index = 0
    count = counts.next()
    true
  }

  final def next(): InternalRow = {
    if (!hasNext) throw new NoSuchElementException("the scan has ended")
    index += 1
    rowAt(index - 1)
  }
}

private[spark] object Rows {
  def apply(columns: Array[Column], counts: Iterator[Int]): Rows =
    if (columns.forall(c => c.children.isEmpty && c.width <= 8)) new Transposed(columns, counts)
    else new Projected(columns, counts)

  /** Any types, a value at a time, by Spark's generated code. */
  private final class Projected(columns: Array[Column], counts: Iterator[Int])
      extends Rows(counts) {
    private val batch = new ColumnarBatch(columns.toArray[ColumnVector])
    private val project = UnsafeProjection.create(columns.map(_.dataType))

    def rowAt(index: Int): InternalRow = {
      batch.setNumRows(count)
      project(batch.getRow(index))
    }
  }

  /** Flat types, a column at a time, for a slice of rows that fits in the L1 cache. The bytes are
    * those of Projected, but no Decimal is made, nor a UTF8String, whose volatile fields cost
    * memory fences.
    *
    * An UnsafeRow is a bitmap of nulls, a word for each field, and then the strings, each padded to
    * whole words. A string's word holds its offset and its length. All unused bytes are zero.
    */
  private final class Transposed(columns: Array[Column], counts: Iterator[Int])
      extends Rows(counts) {
    private val bitmapSize = UnsafeRow.calculateBitSetWidthInBytes(columns.length)
    private val fixedSize = bitmapSize + 8 * columns.length
    private val sliceRows = (16384 / (fixedSize + 8)).max(1)
    private val strings = columns.filter(_.form.hasOffsets)
    private val row = new UnsafeRow(columns.length)

    private var buffer = Array.emptyByteArray
    private var first, rows = 0 // of the slice in the buffer
    private val starts = new Array[Int](sliceRows) // of each row in the buffer
    private val sizes = new Array[Int](sliceRows) // of each row, as far as it is written

    def rowAt(index: Int): InternalRow = {
      if (index == 0 || index == first + rows) transpose(index)
      row.pointTo(buffer, address(index - first), sizes(index - first))
      row
    }

    private def address(i: Int): Long = Platform.BYTE_ARRAY_OFFSET.toLong + starts(i)
    private def padded(length: Int): Int = (length + 7) & ~7

    private def transpose(index: Int): Unit = {
      first = index
      rows = (count - first).min(sliceRows)
      val size = layOut()
      if (size > buffer.length) buffer = new Array[Byte](size.max(2 * buffer.length))
      else Arrays.fill(buffer, 0, size, 0: Byte)
      Arrays.fill(sizes, fixedSize)
      for (field <- columns.indices) {
        val column = columns(field)
        val slot = bitmapSize + 8 * field
        if (column.form.hasOffsets) writeStrings(column, slot) else writeNumbers(column, slot)
        if (column.hasNull) writeNulls(column, field)
      }
    }

    /** Sets `starts`, and returns the size of the slice. */
    private def layOut(): Int = {
      Arrays.fill(sizes, fixedSize)
      for (column <- strings) {
        var i = 0
        while (i < rows) {
          if (!column.isNullAt(first + i))
            sizes(i) = Math.addExact(sizes(i), padded(column.length(first + i)))
          i += 1
        }
      }
      var size, i = 0
      while (i < rows) {
        starts(i) = size
        size = Math.addExact(size, sizes(i))
        i += 1
      }
      size
    }

    private def writeNumbers(column: Column, slot: Int): Unit = {
      // A decimal fills its word, however few bytes its column gives it.
      val bytes = if (column.dataType.isInstanceOf[DecimalType]) 8 else column.width
      val mask = -1L >>> (64 - 8 * bytes)
      var i = 0
      while (i < rows) {
        if (!column.isNullAt(first + i))
          Platform.putLong(buffer, address(i) + slot, column.getWidened(first + i) & mask)
        i += 1
      }
    }

    private def writeStrings(column: Column, slot: Int): Unit = {
      var i = 0
      while (i < rows) {
        if (!column.isNullAt(first + i)) {
          val length = column.length(first + i)
          column.copyBytes(first + i, buffer, starts(i) + sizes(i))
          Platform.putLong(buffer, address(i) + slot, sizes(i).toLong << 32 | length)
          sizes(i) += padded(length)
        }
        i += 1
      }
    }

    private def writeNulls(column: Column, field: Int): Unit = {
      var i = 0
      while (i < rows) {
        val at = starts(i) + (field >> 3)
        if (column.isNullAt(first + i)) buffer(at) = (buffer(at) | 1 << (field & 7)).toByte
        i += 1
      }
    }
  }
}
