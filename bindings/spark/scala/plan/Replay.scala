package sluice.spark.plan

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.internal.SQLConf

/** What a Sluice node computes, in Spark's own expressions. It runs on the batches in which a value
  * overflows, so that Spark decides whether that wraps, is NULL or throws, and with which error.
  *
  * @param values the columns of the result, or an aggregation's keys
  */
private[plan] final case class Replay(
    conditions: Seq[Expression],
    values: Seq[Expression],
    aggregates: Option[Seq[AggregateExpression]] = None) {

  /** The columns that it reads. */
  def input: Seq[Attribute] = {
    val parts = aggregates.toSeq.flatten.flatMap(a => a.aggregateFunction.children ++ a.filter)
    AttributeSet(conditions ++ values ++ parts).toSeq
  }

  def apply(rows: Iterator[InternalRow]): Iterator[InternalRow] = {
    val columns = input
    // As in Spark's filter, a condition is not evaluated once an earlier one is false or NULL.
    val tests = conditions.map(Predicate.create(_, columns))
    val passed = rows.filter(row => tests.forall(_.eval(row)))
    val project = UnsafeProjection.create(values, columns)
    aggregates.fold[Iterator[InternalRow]](passed.map(project))(group(passed, columns, project, _))
  }

  private def group(
      rows: Iterator[InternalRow],
      columns: Seq[Attribute],
      keyOf: UnsafeProjection,
      aggregates: Seq[AggregateExpression]): Iterator[InternalRow] = {
    val functions = aggregates.map(_.aggregateFunction.asInstanceOf[DeclarativeAggregate])
    val fields = functions.flatMap(_.aggBufferAttributes)
    val updates = aggregates.zip(functions).flatMap { case (aggregate, function) =>
      function.updateExpressions.zip(function.aggBufferAttributes).map { case (updated, field) =>
        aggregate.filter.fold(updated)(If(_, updated, field))
      }
    }
    val start = MutableProjection.create(functions.flatMap(_.initialValues), Nil)
    val update = MutableProjection.create(updates, fields ++ columns)
    val types = values.map(_.dataType) ++ fields.map(_.dataType)
    val output = UnsafeProjection.create(types.toArray)
    val joined = new JoinedRow

    // Spark keeps its sums in an UnsafeRow if it can, where one that grows too wide becomes NULL
    // for good. But generated code without keys has them in variables, where it may shrink again.
    val isUnsafe = fields.forall(field => UnsafeRow.isMutable(field.dataType)) &&
      (values.nonEmpty || !SQLConf.get.wholeStageEnabled)
    val toUnsafe = UnsafeProjection.create(fields.map(_.dataType).toArray)

    def newBuffer(): InternalRow = {
      val buffer = new SpecificInternalRow(fields.map(_.dataType))
      start.target(buffer)(InternalRow.empty)
      if (isUnsafe) toUnsafe(buffer).copy() else buffer
    }

    def nextGroups() = {
      val groups = mutable.HashMap.empty[UnsafeRow, InternalRow]
      if (values.isEmpty) groups(keyOf(InternalRow.empty).copy()) = newBuffer()
      while (groups.size < Replay.MaxGroups && rows.hasNext) {
        val row = rows.next()
        val key = keyOf(row)
        val buffer = groups.getOrElse(key, groups.getOrElseUpdate(key.copy(), newBuffer()))
        update.target(buffer)(joined(buffer, row))
      }
      groups.iterator.map { case (key, buffer) => output(joined(key, buffer)) }
    }

    Pass.repeat(rows.hasNext)(nextGroups())
  }
}

private object Replay {

  /** This many groups are passed on before more are made. Spark's final step merges them. */
  private final val MaxGroups = 65536
}
