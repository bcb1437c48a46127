package sluice.spark

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.types._
import org.apache.spark.sql.types._

/** How the values of one Spark type are kept in Arrow's layout.
  *
  * A form follows Spark's physical type, not its logical one. A date is an int32, a small decimal
  * is its unscaled integer, and a string is binary, since Spark allows invalid UTF-8. So nothing is
  * converted, and Sluice refuses no value that Spark can hold.
  *
  * @param dataType the Spark type, with each user-defined type replaced by the one that stores it
  * @param format   Arrow's format string
  * @param width    the bytes of an element of the values buffer, or 0 if there is no such buffer
  */
private[spark] abstract class Form(
    val dataType: DataType,
    val format: String,
    val width: Int,
    val children: Seq[Form] = Nil) {

  final def hasOffsets: Boolean = format == "z" || format == "+l"

  /** Appends element `i` of a row or an array, and returns the bytes that it took. */
  final def append(to: Column, from: SpecializedGetters, i: Int): Long =
    if (from.isNullAt(i)) to.addNull() else appendValue(to, from, i)

  final def appendRange(to: Column, from: SpecializedGetters, start: Int, end: Int): Long = {
    var bytes = 0L
    var i = start
    while (i < end) {
      bytes += append(to, from, i)
      i += 1
    }
    bytes
  }

  protected def appendValue(to: Column, from: SpecializedGetters, i: Int): Long
}

private[spark] object Form {

  /** None if the type, or one inside it, has no form. */
  def of(dataType: DataType): Option[Form] = dataType match {
    case t: UserDefinedType[_] => of(t.sqlType)
    case t: StructType => ofStruct(t)
    case t: ArrayType => of(t.elementType).map(new Arrays(t, _))
    case t: MapType => for (k <- of(t.keyType); v <- of(t.valueType)) yield new Maps(t, k, v)
    case t: DecimalType => Some(ofDecimal(t))
    case t => ofPhysical(t).orElse(Shim.forms(t)).lift(PhysicalDataType(t))
  }

  def ofStruct(struct: StructType): Option[Structs] = {
    val fields = struct.flatMap(field => of(field.dataType))
    Option.when(fields.size == struct.size)(new Structs(struct, fields))
  }

  private def ofDecimal(t: DecimalType): Form =
    if (t.precision <= Decimal.MAX_INT_DIGITS) new Decimals32(t)
    else if (t.precision <= Decimal.MAX_LONG_DIGITS) new Decimals64(t)
    else new Decimals128(t)

  private def ofPhysical(t: DataType): PartialFunction[PhysicalDataType, Form] = {
    case _: PhysicalNullType => Nulls
    case _: PhysicalBooleanType => Booleans
    case _: PhysicalByteType => Bytes
    case _: PhysicalShortType => Shorts
    case _: PhysicalIntegerType => new Ints(t)
    case _: PhysicalLongType => new Longs(t)
    case _: PhysicalFloatType => Floats
    case _: PhysicalDoubleType => Doubles
    case _: PhysicalStringType => new Strings(t)
    case _: PhysicalBinaryType => Binaries
    case _: PhysicalCalendarIntervalType => Intervals
  }

  private object Nulls extends Form(NullType, "c", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addNull()
  }

  /** Sluice packs these bytes into a bit each. */
  private object Booleans extends Form(BooleanType, "c", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addByte(if (from.getBoolean(i)) 1 else 0)
  }

  private object Bytes extends Form(ByteType, "c", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addByte(from.getByte(i))
  }

  private object Shorts extends Form(ShortType, "s", 2) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addShort(from.getShort(i))
  }

  private final class Ints(t: DataType) extends Form(t, "i", 4) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addInt(from.getInt(i))
  }

  private final class Longs(t: DataType) extends Form(t, "l", 8) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addLong(from.getLong(i))
  }

  private object Floats extends Form(FloatType, "f", 4) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addInt(java.lang.Float.floatToRawIntBits(from.getFloat(i)))
  }

  private object Doubles extends Form(DoubleType, "g", 8) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addLong(java.lang.Double.doubleToRawLongBits(from.getDouble(i)))
  }

  private final class Decimals32(t: DecimalType) extends Form(t, "i", 4) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addInt(Math.toIntExact(from.getDecimal(i, t.precision, t.scale).toUnscaledLong))
  }

  private final class Decimals64(t: DecimalType) extends Form(t, "l", 8) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addLong(from.getDecimal(i, t.precision, t.scale).toUnscaledLong)
  }

  private final class Decimals128(t: DecimalType) extends Form(t, "d:38,0", 16) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addInt128(from.getDecimal(i, t.precision, t.scale).toJavaBigDecimal.unscaledValue)
  }

  private final class Strings(t: DataType) extends Form(t, "z", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val text = from.getUTF8String(i)
      to.addBytes(text.getBaseObject, text.getBaseOffset, text.numBytes)
    }
  }

  object Binaries extends Form(BinaryType, "z", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = to.addBytes(from.getBinary(i))
  }

  /** The children are in the order that ColumnVector reads them. */
  private object Intervals extends Form(CalendarIntervalType, "+s", 0,
      Seq(new Ints(IntegerType), new Ints(IntegerType), new Longs(LongType))) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val interval = from.getInterval(i)
      to.children(0).addInt(interval.months) + to.children(1).addInt(interval.days) +
        to.children(2).addLong(interval.microseconds) + to.endStruct()
    }
  }

  private final class Arrays(t: ArrayType, element: Form)
      extends Form(t.copy(elementType = element.dataType), "+l", 0, Seq(element)) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val array = from.getArray(i)
      element.appendRange(to.children(0), array, 0, array.numElements()) + to.endList()
    }
  }

  /** A list of structs, each a key and a value. */
  private final class Maps(t: MapType, key: Form, value: Form)
      extends Form(t.copy(keyType = key.dataType, valueType = value.dataType), "+l", 0,
        Seq(Structs.of(Seq(key, value)))) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val map = from.getMap(i)
      to.children(0).addFields(Array(map.keyArray(), map.valueArray()), 0, map.numElements()) +
        to.endList()
    }
  }

  /** Also the form of a whole table. */
  final class Structs(t: StructType, fields: Seq[Form])
      extends Form(StructType(t.zip(fields).map(f => f._1.copy(dataType = f._2.dataType))), "+s", 0,
        fields.toVector) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) =
      to.addRow(from.getStruct(i, to.children.length))
  }

  object Structs {
    def of(fields: Seq[Form]): Structs =
      new Structs(StructType(fields.map(field => StructField("", field.dataType))), fields)
  }
}
