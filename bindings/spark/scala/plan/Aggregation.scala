package sluice.spark.plan

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.types._

import sluice.spark.{Query, Term}
import sluice.spark.Pushdown.{every, isFloating}
import sluice.spark.Term.{Operator, call, cast}
import sluice.spark.plan.Translation.{flatForm, isInteger}

/** Translates one partial aggregation: a query that groups, and a second that makes Spark's buffers
  * of its results.
  */
private[plan] final class Aggregation(translation: Translation, keys: Seq[Expression]) {
  private val aggregates = ArrayBuffer.empty[Query.Aggregate]

  def query(filter: Option[Term], functions: Seq[AggregateExpression]): Option[Query] =
    for {
      keyTerms <- every(keys)(key)
      buffers <- every(functions.flatMap(buffer))(identity)
    } yield {
      val next = Query(None, select = keys.indices.map(Term.ColumnAt).toVector ++ buffers)
      Query(filter, keys = keyTerms, aggregates = aggregates.toVector, next = Some(next))
    }

  /** Sluice's keys have one zero and one NaN, the same ones as Spark's once they are normalized. */
  private def key(e: Expression): Option[Term] = e match {
    case KnownFloatingPointNormalized(x) => key(x)
    case NormalizeNaNAndZero(x) => translation.stored(x)
    case _ if isFloating(e.dataType) => None
    case _ => translation.key(e)
  }

  /** A term of the second query for each field. */
  private def buffer(e: AggregateExpression): Seq[Option[Term]] = {
    val function = e.aggregateFunction
    val where = e.filter.map(translation.exactly)
    val fields = for {
      values <- every(function.children)(translation.value) if !where.contains(None)
      terms <- fieldsOf(function, values, where.flatten)
      if terms.size == function.aggBufferAttributes.size
    } yield terms.zip(function.aggBufferAttributes).map { case (term, field) =>
      flatForm(field.dataType).map(form => cast(term, form.format))
    }
    fields.getOrElse(Seq(None))
  }

  private def fieldsOf(
      function: AggregateFunction,
      values: Vector[Term],
      where: Option[Term]): Option[Seq[Term]] = (function, values) match {
    case (_: Count, Seq(value)) => Some(Seq(measure("count", where, value)))
    case (f: Min, Seq(value)) => extreme("min", f.dataType, value, where)
    case (f: Max, Seq(value)) => extreme("max", f.dataType, value, where)
    case (f: Sum, Seq(value)) =>
      sum(f.child, value, where, f.aggBufferAttributes.head.dataType).map { total =>
        val tracksEmptiness = f.aggBufferAttributes.size > 1
        if (tracksEmptiness) Seq(orZero(total), Term.IsNull(total)) else Seq(total)
      }
    case (f: Average, Seq(value)) =>
      sum(f.child, value, where, f.aggBufferAttributes.head.dataType)
        .map(total => Seq(orZero(total), measure("count", where, value)))
    case _ => None
  }

  /** Of 0.0 and -0.0 Spark keeps the first that it meets, as ARG_MIN does. */
  private def extreme(name: String, t: DataType, value: Term, where: Option[Term]) =
    flatForm(t).map { _ =>
      Seq(if (isFloating(t)) measure(s"arg_$name", where, value, value)
        else measure(name, where, value))
    }

  /** Spark adds in the order of the rows, in the type of its buffer. */
  private def sum(e: Expression, value: Term, where: Option[Term], buffer: DataType) = {
    def total = measure("sum", where, value)

    // Each running sum lies between the sums of the negative and of the positive values. If both of
    // those fit the format, Spark's has neither overflowed nor rounded.
    def within(format: String) = {
      val isNegative = Term.compare(value, Operator.Lt, Term.Integer(0))
      val negative = orZero(measure("sum", Some(Term.and(where.toSeq :+ isNegative)), value))
      call("add", cast(call("subtract", total, negative), format), cast(negative, format))
    }

    (e.dataType, buffer) match {
      case (a: DecimalType, b: DecimalType) if a.scale == b.scale =>
        Some(if (a.precision + 10 <= b.precision) total else within(s"d:${b.precision},0"))
      case (t, LongType) if isInteger(t) => Some(if (t == LongType) within("l") else total)
      case (t, DoubleType) if isInteger(t) => Some(within("d:15,0")) // a double holds 15 digits
      case (t, DoubleType) if isFloating(t) && Settings.floatSums => Some(total)
      case _ => None
    }
  }

  private def orZero(term: Term): Term = call("fill_null", term, Term.Integer(0))

  /** An aggregate of the first query, as a column of the second. Sluice shares equal ones. */
  private def measure(function: String, where: Option[Term], values: Term*): Term = {
    aggregates += Query.Aggregate(function, values.toVector, where)
    Term.ColumnAt(keys.size + aggregates.size - 1)
  }
}
