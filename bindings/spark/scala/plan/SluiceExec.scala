package sluice.spark.plan

import scala.reflect.ClassTag

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, SortOrder}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodeGenerator, CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.codegen.{FalseLiteral, JavaCode}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{CodegenSupport, LeafExecNode, SparkPlan}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.joins.SluiceInternals
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import sluice.spark.Query

/** A query of a cache, in Sluice's terms and in Spark's. The order is only for EXPLAIN. */
private[plan] final case class Work(
    scan: InMemoryTableScanExec,
    query: Query,
    replay: Replay,
    order: Seq[SortOrder] = Nil)

/** Runs one Sluice query on each partition of a cache.
  *
  * @param replaced the operators that it stands for, which never run. They give its partitioning,
  *                 and tell Spark when two nodes are the same.
  */
private[plan] final case class SluiceExec(
    output: Seq[Attribute],
    @transient replaced: SparkPlan,
    @transient joins: Seq[JoinKeys.Source] = Nil)(@transient val work: Work)
    extends LeafExecNode with CodegenSupport {

  override val nodeName: String =
    if (work.replay.aggregates.isDefined) "SluiceAggregate"
    else if (work.order.nonEmpty) "SluiceTopK"
    else "SluiceScan"

  override protected def otherCopyArgs: Seq[AnyRef] = Seq(work)
  override def outputPartitioning: Partitioning = replaced.outputPartitioning
  override def outputOrdering: Seq[SortOrder] =
    if (work.query.gathers) Nil else replaced.outputOrdering

  override protected def doCanonicalize(): SparkPlan =
    SluiceExec(replaced.canonicalized.output, replaced.canonicalized, joins)(work)

  override lazy val metrics: Map[String, SQLMetric] = Map(
    "numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"),
    "batches" -> SQLMetrics.createMetric(sparkContext, "number of batches"),
    "skippedBatches" -> SQLMetrics.createMetric(sparkContext, "batches skipped by statistics"),
    "replayedBatches" -> SQLMetrics.createMetric(sparkContext, "batches computed by Spark"),
    "time" -> SQLMetrics.createNanoTimingMetric(sparkContext, "time in Sluice"),
    "peakMemory" -> SQLMetrics.createSizeMetric(sparkContext, "peak native memory"))

  // EXPLAIN

  private def parts: Seq[(String, Seq[Any])] = Seq(
    "Table" -> work.scan.relation.cacheBuilder.tableName.toSeq,
    "Filter" -> work.replay.conditions,
    "Join keys" -> joins.map(join => work.scan.relation.output(join.column)),
    (if (work.replay.aggregates.isDefined) "Keys" else "Output") -> work.replay.values,
    "Functions" -> work.replay.aggregates.toSeq.flatten,
    "Order" -> work.order,
    "Limit" -> work.query.limit.toSeq).filter(_._2.nonEmpty)

  private def describe(maxFields: Int): Seq[String] = parts.map { case (name, items) =>
    val rest = if (items.size > maxFields) Seq(s"... ${items.size - maxFields} more") else Nil
    (items.take(maxFields) ++ rest).mkString(s"$name: [", ", ", "]")
  }

  override def simpleString(maxFields: Int): String =
    if (work == null) nodeName else describe(maxFields).mkString(s"$nodeName ", ", ", "")

  override def verboseStringWithOperatorId(): String =
    describe(conf.maxToStringFields).mkString(s"\n$formattedNodeName\n", "\n", "\n")

  // Running

  override protected def doExecute(): RDD[InternalRow] = {
    val columns = output.size
    passes(_.toRows(columns))
  }

  private def passes[A: ClassTag](read: Pass => Iterator[A]): RDD[A] = {
    def struct(columns: Seq[Expression]) = StructType(columns.map(c => StructField("", c.dataType)))
    val table = work.scan.relation.output
    val indexOf = table.map(_.exprId).zipWithIndex.toMap
    val job = Job(
      struct(table),
      struct(if (output.isEmpty) work.replay.values else output),
      work.query,
      work.replay,
      work.replay.input.map(column => indexOf(column.exprId)).toVector,
      joins.map(join => join.column -> join.stage.executeBroadcast[Any]()).toVector,
      Settings.scratchLimit,
      metrics)
    SluiceInternals.mapPartitions(work.scan.baseCacheRDD())(input => read(new Pass(job, input)))
  }

  // Generated code reads flat columns in place, so no row is made for the operator above. The node
  // does not offer columns to other operators, which would then take other paths than Spark's own.

  override def supportCodegen: Boolean =
    output.forall(column => Translation.flatForm(column.dataType).isDefined)

  override def inputRDDs(): Seq[RDD[InternalRow]] =
    Seq(passes(_.toColumns).asInstanceOf[RDD[InternalRow]])

  override protected def doProduce(ctx: CodegenContext): String = {
    val input = ctx.addMutableState("scala.collection.Iterator", "input", v => s"$v = inputs[0];")
    val next = ctx.addMutableState(CodeGenerator.JAVA_INT, "next")
    val count = ctx.addMutableState(CodeGenerator.JAVA_INT, "count")
    val vectors = output.map(_ => ctx.addMutableState(classOf[ColumnVector].getName, "vector"))
    val (batch, row, end) = (ctx.freshName("batch"), ctx.freshName("row"), ctx.freshName("end"))
    val batchClass = classOf[ColumnarBatch].getName
    val refill = vectors.zipWithIndex.map { case (vector, i) => s"$vector = $batch.column($i);" }
    val values = output.zip(vectors).map { case (column, vector) => read(ctx, column, vector, row) }
    val stop = if (parent.needStopCheck) s"if (shouldStop()) { $next = $row + 1; return; }" else ""
    s"""
       |while ($limitNotReachedCond ($next < $count || $input.hasNext())) {
       |  if ($next == $count) {
       |    $batchClass $batch = ($batchClass) $input.next();
       |    ${refill.mkString("\n")}
       |    $next = 0;
       |    $count = $batch.numRows();
       |  }
       |  int $end = $count;
       |  for (int $row = $next; $row < $end; $row++) {
       |    ${consume(ctx, values).trim}
       |    $stop
       |  }
       |  $next = $end;
       |}
     """.stripMargin
  }

  private def read(ctx: CodegenContext, column: Attribute, vector: String, row: String) = {
    val t = column.dataType
    val javaType = CodeGenerator.javaType(t)
    val value = JavaCode.variable(ctx.freshName("value"), t)
    val get = CodeGenerator.getValueFromVector(vector, t, row)
    if (column.nullable) {
      val isNull = JavaCode.isNullVariable(ctx.freshName("isNull"))
      val block = code"""
        boolean $isNull = $vector.isNullAt($row);
        $javaType $value = $isNull ? ${CodeGenerator.defaultValue(t)} : $get;"""
      ExprCode(block, isNull, value)
    } else ExprCode(code"$javaType $value = $get;", FalseLiteral, value)
  }
}
