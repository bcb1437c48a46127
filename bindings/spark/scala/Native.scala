package sluice.spark

import java.nio.ByteBuffer

/** The functions of jni/. Use them through a Handle, which keeps the pointers safe and says what
  * they do. A failure in the library is thrown as a SparkException with the library's message.
  */
private[spark] object Native {
  type Pages = Array[Array[Byte]]

  trait Sink {

    /** `bytes` is native memory that lasts only for the call. */
    def accept(rows: Int, bytes: ByteBuffer): Unit
  }

  @native def open(table: Column): Long
  @native def close(handle: Long): Unit
  @native def encode(handle: Long, table: Column, sink: Sink): Unit

  @native def query(handle: Long): Long
  @native def prepare(handle: Long): Boolean
  @native def restart(handle: Long): Unit
  @native def hint(handle: Long, column: Int, keys: Column): Unit

  @native def mayMatch(handle: Long, batch: Pages): Boolean
  @native def count(handle: Long, batch: Pages): Int
  @native def add(handle: Long, batch: Pages): Int
  @native def finish(handle: Long): Boolean
  @native def collect(handle: Long): Boolean
  @native def next(handle: Long, table: Column): Boolean

  /** Of `add`. */
  object Outcome {
    final val Added = 0
    final val Skipped = 1
    final val Overflowed = 2
  }

  @native def column(query: Long, index: Int): Long
  @native def nullConstant(query: Long): Long
  @native def bool(query: Long, value: Boolean): Long
  @native def integer(query: Long, value: Long): Long
  @native def decimal(query: Long, text: String): Long
  @native def real(query: Long, value: Double): Long
  @native def bytes(query: Long, value: Array[Byte]): Long
  @native def seconds(query: Long, clock: Int, value: Long): Long
  @native def binary(query: Long, left: Long, operator: Int, right: Long): Long
  @native def not(query: Long, operand: Long): Long
  @native def isNull(query: Long, operand: Long): Long
  @native def in(query: Long, operand: Long, constants: Array[Long]): Long
  @native def call(query: Long, function: String, arguments: Array[Long]): Long

  @native def filter(query: Long, condition: Long): Unit
  @native def select(query: Long, value: Long): Unit
  @native def groupBy(query: Long, key: Long): Unit

  /** `condition` is 0 for all rows. */
  @native def aggregate(query: Long, function: String, values: Array[Long], condition: Long): Unit
  @native def sort(query: Long, key: Long, descending: Boolean): Unit
  @native def limit(query: Long, rows: Int): Unit
  @native def andThen(query: Long): Long

  /** The bytes of native memory that one handle holds now. */
  @native def held(handle: Long): Long

  /** The bytes of native memory held now, over all handles. */
  @native def allocated(): Long
}
