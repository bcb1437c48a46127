package sluice.spark

import java.math.{BigDecimal, BigInteger}
import java.nio.ByteBuffer
import java.util.Arrays

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.Decimal
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarMap}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/** Decoded values in Arrow's layout, on their way into Sluice or out of it. A table is a column of
  * structs.
  *
  * The buffers are on the heap and are reused from batch to batch. jni/column.c copies them in and
  * out, so Spark never holds a pointer into native memory, however long it keeps a value.
  *
  * A column that the native code has filled must be `reset` before it is appended to.
  */
private[spark] final class Column(val form: Form) extends ColumnVector(form.dataType) {
  import Column._

  // The native code knows these fields by name. A buffer that the form lacks is null.
  val format: String = form.format
  val width: Int = form.width
  val children: Array[Column] = form.children.map(new Column(_)).toArray
  var rows = 0
  private var nulls = 0
  private var validity = Array.emptyByteArray // meaningless while there are no nulls
  private var offsets = if (form.hasOffsets) new Array[Int](1) else null
  private var values = if (width > 0) Array.emptyByteArray else null

  private var capacity = 0 // in rows

  private def at(element: Int): Long = Platform.BYTE_ARRAY_OFFSET + element.toLong * width

  // Reading

  def hasNull: Boolean = nulls > 0
  def numNulls: Int = nulls
  def isNullAt(row: Int): Boolean = nulls > 0 && (validity(row >> 3) & 1 << (row & 7)) == 0
  def getBoolean(row: Int): Boolean = values(row) != 0
  def getByte(row: Int): Byte = values(row)
  def getShort(row: Int): Short = Platform.getShort(values, at(row))
  def getInt(row: Int): Int = Platform.getInt(values, at(row))
  def getLong(row: Int): Long = Platform.getLong(values, at(row))
  def getFloat(row: Int): Float = Platform.getFloat(values, at(row))
  def getDouble(row: Int): Double = Platform.getDouble(values, at(row))
  def getChild(ordinal: Int): ColumnVector = children(ordinal)
  def close(): Unit = ()

  /** Of a string or a list. */
  def length(row: Int): Int = offsets(row + 1) - offsets(row)

  /** A value of up to 8 bytes, as a signed integer. */
  def getWidened(row: Int): Long = width match {
    case 8 => getLong(row)
    case 4 => getInt(row)
    case 2 => getShort(row)
    case _ => getByte(row)
  }

  def copyBytes(row: Int, to: Array[Byte], start: Int): Unit =
    System.arraycopy(values, offsets(row), to, start, length(row))

  def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (width == 16) Decimal(new BigDecimal(getInt128(row), scale), precision, scale)
    else Decimal.createUnsafe(getWidened(row), precision, scale)

  private def getInt128(row: Int): BigInteger = {
    val low = getLong(row)
    val high = Platform.getLong(values, at(row) + 8)
    if (high == low >> 63) BigInteger.valueOf(low)
    else new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array)
  }

  def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(values, offsets(row), length(row))

  def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null else Arrays.copyOfRange(values, offsets(row), offsets(row + 1))

  def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), offsets(row), length(row))

  def getMap(row: Int): ColumnarMap = {
    val entry = children(0).children
    if (isNullAt(row)) null else new ColumnarMap(entry(0), entry(1), offsets(row), length(row))
  }

  // Appending. Each method returns the bytes that it added.

  def addByte(x: Byte): Long = { val row = newRow(); values(row) = x; 1 }
  def addShort(x: Short): Long = { val row = newRow(); Platform.putShort(values, at(row), x); 2 }
  def addInt(x: Int): Long = { val row = newRow(); Platform.putInt(values, at(row), x); 4 }
  def addLong(x: Long): Long = { val row = newRow(); Platform.putLong(values, at(row), x); 8 }

  def addInt128(x: BigInteger): Long = {
    addLong(x.longValue)
    Platform.putLong(values, at(rows - 1) + 8, x.shiftRight(64).longValueExact)
    16
  }

  def addBytes(x: Array[Byte]): Long = addBytes(x, Platform.BYTE_ARRAY_OFFSET, x.length)

  def addBytes(base: AnyRef, offset: Long, size: Int): Long = {
    val row = newRow()
    val start = offsets(row)
    if (size > values.length - start) values = Arrays.copyOf(values, roomFor(start.toLong + size))
    Platform.copyMemory(base, offset, values, at(start), size)
    offsets(row + 1) = start + size
    4L + size
  }

  /** Ends a list of the elements that the child has gained since the last one. */
  def endList(): Long = { val row = newRow(); offsets(row + 1) = children(0).rows; 4 }

  /** Ends a struct, once each child has gained a value. */
  def endStruct(): Long = { newRow(); 0 }

  def addNull(): Long = {
    val row = newRow()
    validity(row >> 3) = (validity(row >> 3) & ~(1 << (row & 7))).toByte
    nulls += 1
    if (offsets != null) { offsets(row + 1) = offsets(row); 4 }
    else if (values != null) width
    else children.foldLeft(0L)(_ + _.addNull())
  }

  /** Adds one struct, from its fields. */
  def addRow(row: SpecializedGetters): Long = {
    var bytes = 0L
    var i = 0
    while (i < children.length) {
      bytes += children(i).form.append(children(i), row, i)
      i += 1
    }
    bytes + endStruct()
  }

  /** Adds the structs from `start` until `end`, from an array for each field. */
  def addFields(fields: Array[SpecializedGetters], start: Int, end: Int): Long = {
    var bytes = 0L
    for (i <- children.indices)
      bytes += children(i).form.appendRange(children(i), fields(i), start, end)
    for (_ <- start until end) endStruct()
    bytes
  }

  def clear(): Unit = {
    if (nulls > 0) Arrays.fill(validity, AllValid)
    rows = 0
    nulls = 0
    children.foreach(_.clear())
  }

  def reset(): Unit = {
    rows = 0
    nulls = 0
    capacity = 0
    validity = Array.emptyByteArray
    children.foreach(_.reset())
  }

  /** May replace the buffers, so call it before reading their fields. */
  private def newRow(): Int = {
    if (rows == capacity) grow()
    rows += 1
    rows - 1
  }

  private def grow(): Unit = {
    val bytesPerRow = if (offsets != null) 4 else width.max(1)
    capacity = roomFor((rows + 1L) * bytesPerRow) / bytesPerRow
    val known = validity.length
    validity = Arrays.copyOf(validity, capacity / 8 + 1)
    Arrays.fill(validity, known, validity.length, AllValid)
    if (offsets != null) offsets = Arrays.copyOf(offsets, capacity + 1)
    else if (values != null) values = Arrays.copyOf(values, capacity * width)
  }
}

private object Column {
  private final val AllValid: Byte = -1
  private final val LargestBuffer = Int.MaxValue - 15

  private def roomFor(bytes: Long): Int = {
    require(bytes <= LargestBuffer, s"Sluice cannot gather $bytes bytes of one column in a batch")
    (bytes * 3 / 2 + 64).min(LargestBuffer).toInt
  }
}
