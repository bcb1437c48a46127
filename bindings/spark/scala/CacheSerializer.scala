package sluice.spark

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.DefaultCachedBatchSerializer
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.storage.StorageLevel

/** Makes Sluice the format of Spark's cache: name this class in `spark.sql.cache.serializer`.
  *
  * A table with a type that has no Form goes whole to Spark's default serializer. The choice rests
  * on the types alone, so every method makes the same one.
  */
final class CacheSerializer extends SerializerShim {
  import CacheSerializer._

  Version.check()

  /** Before 4.1, this also has Spark turn the rows of an adaptive plan into columns. */
  def supportsColumnarInput(schema: Seq[Attribute]): Boolean =
    hasForm(structOf(schema)) &&
      (Version.isAtLeast(4, 1) || schema.forall(column => isPlain(column.dataType)))

  def supportsColumnarOutput(schema: StructType): Boolean =
    if (hasForm(schema)) !pythonTakesColumns else fallback.supportsColumnarOutput(schema)

  def convertInternalRowToCachedBatch(
      input: RDD[InternalRow],
      schema: Seq[Attribute],
      level: StorageLevel,
      conf: SQLConf): RDD[CachedBatch] = {
    val struct = structOf(schema)
    if (hasForm(struct)) input.mapPartitions(new Encoder(formOf(struct)).fromRows(_))
    else fallback.convertInternalRowToCachedBatch(input, schema, level, conf)
  }

  def convertColumnarBatchToCachedBatch(
      input: RDD[ColumnarBatch],
      schema: Seq[Attribute],
      level: StorageLevel,
      conf: SQLConf): RDD[CachedBatch] = {
    val struct = structOf(schema)
    input.mapPartitions(new Encoder(formOf(struct)).fromColumns(_))
  }

  def buildFilter(
      predicates: Seq[Expression],
      schema: Seq[Attribute]): (Int, Iterator[CachedBatch]) => Iterator[CachedBatch] = {
    val struct = structOf(schema)
    if (!hasForm(struct)) fallback.buildFilter(safeForFallback(predicates), schema)
    else new Pushdown(schema).condition(predicates) match {
      case Some(term) => (_, in) => Scan.prune(formOf(struct), term, in.map(_.asInstanceOf[Batch]))
      case None => (_, in) => in
    }
  }

  def convertCachedBatchToInternalRow(
      input: RDD[CachedBatch],
      schema: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf): RDD[InternalRow] = {
    val (struct, indices) = (structOf(schema), indicesOf(selected, schema))
    if (hasForm(struct)) input.mapPartitions(new Scan(formOf(struct), indices).toRows(_))
    else fallback.convertCachedBatchToInternalRow(input, schema, selected, conf)
  }

  def convertCachedBatchToColumnarBatch(
      input: RDD[CachedBatch],
      schema: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf): RDD[ColumnarBatch] = {
    val (struct, indices) = (structOf(schema), indicesOf(selected, schema))
    if (hasForm(struct)) input.mapPartitions(new Scan(formOf(struct), indices).toColumns(_))
    else fallback.convertCachedBatchToColumnarBatch(input, schema, selected, conf)
  }
}

private object CacheSerializer {
  private val fallback = new DefaultCachedBatchSerializer

  /** The flat types that every Spark can turn from rows into columns. It fails on a void, a
    * collated string or a user-defined type.
    */
  private def isPlain(t: DataType): Boolean = t match {
    case BooleanType | StringType | BinaryType | DateType | TimestampType | TimestampNTZType => true
    case _: NumericType | _: YearMonthIntervalType | _: DayTimeIntervalType => true
    case _ => false
  }

  /** A Python UDF that takes columns ignores Spark's limits on the size of its batches, and fails
    * unless Spark can turn its input and its result from rows into columns. The result's type is not
    * known here. Nothing is gained either, since it makes rows of all columns but Arrow's own.
    */
  private def pythonTakesColumns: Boolean = Version.isAtLeast(4, 2) && {
    val setting = "spark.sql.execution.arrow.pythonUDF.columnarInput.enabled"
    SQLConf.get.getConfString(setting).trim.toBoolean
  }

  /** The default serializer's bounds leave out NaN, so it can skip a batch that has a match. */
  private def safeForFallback(predicates: Seq[Expression]): Seq[Expression] =
    if (predicates.exists(!_.deterministic)) Nil
    else predicates.filterNot(_.references.exists(column => Pushdown.isFloating(column.dataType)))

  private def structOf(schema: Seq[Attribute]): StructType =
    StructType(schema.map(column => StructField(column.name, column.dataType)))

  private def hasForm(struct: StructType): Boolean = Form.ofStruct(struct).isDefined

  private def formOf(struct: StructType): Form.Structs = Form.ofStruct(struct).get

  private def indicesOf(selected: Seq[Attribute], schema: Seq[Attribute]): Vector[Int] = {
    val indexOf = schema.map(_.exprId).zipWithIndex.toMap
    selected.map(column => indexOf(column.exprId)).toVector
  }
}
