package sluice.spark

import java.math.BigDecimal
import java.nio.charset.StandardCharsets.UTF_8

/** An expression of <sluice/query.h>, in a form that can travel from the driver to a task. */
private[spark] sealed trait Term extends Serializable

private[spark] object Term {
  final case class ColumnAt(index: Int) extends Term
  case object Null extends Term
  final case class Bool(value: Boolean) extends Term
  final case class Integer(value: Long) extends Term
  final case class Exact(value: BigDecimal) extends Term
  final case class Real(value: Double) extends Term
  final case class Bytes(value: Array[Byte]) extends Term
  final case class Seconds(clock: Int, value: Long) extends Term
  final case class Not(operand: Term) extends Term
  final case class IsNull(operand: Term) extends Term
  final case class In(operand: Term, constants: Vector[Term]) extends Term

  /** Two operands, or any number above zero for AND and OR. */
  final case class Apply(operator: Int, operands: Vector[Term]) extends Term

  /** A function of docs/functions.md. */
  final case class Call(function: String, arguments: Vector[Term]) extends Term

  def call(function: String, arguments: Term*): Term = Call(function, arguments.toVector)

  def cast(value: Term, format: String): Term = call("cast", value, Bytes(format.getBytes(UTF_8)))

  def compare(left: Term, operator: Int, right: Term): Term = Apply(operator, Vector(left, right))

  /** Of one condition or more. */
  def and(conditions: Seq[Term]): Term = Apply(Operator.And, conditions.toVector)

  /** Makes the term in a native query. */
  def build(query: Long, term: Term): Long = {
    def all(terms: Vector[Term]) = terms.map(build(query, _)).toArray
    term match {
      case ColumnAt(index) => Native.column(query, index)
      case Null => Native.nullConstant(query)
      case Bool(value) => Native.bool(query, value)
      case Integer(value) => Native.integer(query, value)
      case Exact(value) => Native.decimal(query, value.toPlainString)
      case Real(value) => Native.real(query, value)
      case Bytes(value) => Native.bytes(query, value)
      case Seconds(clock, value) => Native.seconds(query, clock, value)
      case Not(operand) => Native.not(query, build(query, operand))
      case IsNull(operand) => Native.isNull(query, build(query, operand))
      case In(operand, list) => Native.in(query, build(query, operand), all(list))
      case Apply(operator, operands) => all(operands).reduce(Native.binary(query, _, operator, _))
      case Call(function, arguments) => Native.call(query, function, all(arguments))
    }
  }

  /** The numbers of sluice_clock. */
  object Clock {
    final val Timestamp = 3
    final val Duration = 5
  }

  /** The numbers of sluice_operator. */
  object Operator {
    final val Eq = 1
    final val Lt = 3
    final val Le = 4
    final val Gt = 5
    final val Ge = 6
    final val NotDistinct = 7
    final val And = 8
    final val Or = 9
    final val StartsWith = 13
    final val EndsWith = 14
    final val Contains = 15
  }
}
