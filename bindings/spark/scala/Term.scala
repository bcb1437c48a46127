package sluice.spark

import java.math.BigInteger

/** An expression of <sluice/query.h>, in a form that can travel from the driver to a task. */
private[spark] sealed trait Term extends Serializable

private[spark] object Term {
  final case class ColumnAt(index: Int) extends Term
  case object Null extends Term
  final case class Integer(value: Long) extends Term
  final case class WideInteger(value: BigInteger) extends Term
  final case class Real(value: Double) extends Term
  final case class Bytes(value: Array[Byte]) extends Term
  final case class Not(operand: Term) extends Term
  final case class IsNull(operand: Term) extends Term
  final case class In(operand: Term, constants: Vector[Term]) extends Term

  /** Two operands, or any number above zero for AND and OR. */
  final case class Apply(operator: Int, operands: Vector[Term]) extends Term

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
