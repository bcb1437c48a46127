package sluice.spark

import java.nio.ByteBuffer
import java.nio.file.Files

import scala.util.Using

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

  /** Unlike a static initializer, this gives every task the real cause of a failure. Each class
    * loader gets a file of its own, because the JVM lets only one load a given path.
    */
  lazy val load: Unit = {
    val platform = s"${sys.props("os.name").toLowerCase(java.util.Locale.ROOT)}-" +
      sys.props("os.arch").replace("amd64", "x86_64")
    val library = getClass.getResourceAsStream(s"native/$platform/libsluice_jni.so")
    if (library == null)
      throw new UnsupportedOperationException(s"Sluice's jar has no library for $platform")
    Using.resource(library) { _ =>
      val file = Files.createTempFile("libsluice_jni", ".so")
      try {
        Using.resource(Files.newOutputStream(file))(library.transferTo)
        System.load(file.toAbsolutePath.toString)
      } finally Files.delete(file)
    }
  }
}
