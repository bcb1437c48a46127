package sluice.spark

import java.nio.ByteBuffer

/** The functions of jni/native.c. Use them through a Handle, which keeps the pointers safe. A
  * failure in the library is thrown as a SparkException with the library's message.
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

  @native def column(handle: Long, index: Int): Long
  @native def nullConstant(handle: Long): Long
  @native def integer(handle: Long, value: Long): Long
  @native def decimal(handle: Long, text: String): Long
  @native def real(handle: Long, value: Double): Long
  @native def bytes(handle: Long, value: Array[Byte]): Long
  @native def binary(handle: Long, left: Long, operator: Int, right: Long): Long
  @native def not(handle: Long, operand: Long): Long
  @native def isNull(handle: Long, operand: Long): Long
  @native def in(handle: Long, operand: Long, constants: Array[Long]): Long
  @native def filter(handle: Long, condition: Long): Unit
  @native def select(handle: Long, value: Long): Unit
  @native def prepare(handle: Long): Unit

  @native def mayMatch(handle: Long, batch: Pages): Boolean
  @native def count(handle: Long, batch: Pages): Int
  @native def add(handle: Long, batch: Pages): Unit
  @native def next(handle: Long, table: Column): Boolean

  /** The bytes of native memory held now, over all handles. */
  @native def allocated(): Long
}
