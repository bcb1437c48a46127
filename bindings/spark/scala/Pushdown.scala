package sluice.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.types.{PhysicalDataType, PhysicalIntegralType}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import sluice.spark.Term.Operator

/** Translates Spark's predicates into a condition for the kernels.
  *
  * Spark filters again, so the condition may keep too many rows but never too few. Whatever is not
  * certain to mean the same in both systems is left out.
  */
private[spark] class Pushdown(columns: Seq[Attribute]) {
  import Pushdown._

  private val indexOf = columns.map(_.exprId).zipWithIndex.toMap

  /** What a non-deterministic predicate such as `rand(7) < 0.5` says of a row depends on the rows
    * that it saw before, so beside one no row may be dropped.
    */
  def condition(predicates: Seq[Expression]): Option[Term] =
    if (predicates.forall(_.deterministic)) all(predicates, exact = false, depth = 0) else None

  /** A term that is true, false and NULL just where `e` is. */
  def exactly(e: Expression): Option[Term] = translate(e, exact = true, depth = 0)

  /** A term with the values of `e`, as they would be stored, though perhaps in another width. */
  def value(e: Expression): Option[Term] = e match {
    case attribute: Attribute => indexOf.get(attribute.exprId).map(Term.ColumnAt)
    case _ => literal(e)
  }

  /** A term that is true wherever `e` is. If `exact`, as it must be under a NOT, it is also false
    * and NULL wherever `e` is.
    */
  private def translate(e: Expression, exact: Boolean, depth: Int): Option[Term] = e match {
    case _ if depth > MaxDepth => None
    case _: And => all(chain(e), exact, depth)
    case _: Or => every(chain(e))(translate(_, exact, depth + 1)).map(Term.Apply(Operator.Or, _))
    case Not(operand) => translate(operand, exact = true, depth + 1).map(Term.Not)
    case _ => test(e)
  }

  private def all(conjuncts: Seq[Expression], exact: Boolean, depth: Int): Option[Term] = {
    val terms = conjuncts.flatMap(translate(_, exact, depth + 1)).toVector
    val isEnough = if (exact) terms.size == conjuncts.size else terms.nonEmpty
    Option.when(isEnough)(Term.Apply(Operator.And, terms))
  }

  protected def test(e: Expression): Option[Term] = e match {
    case IsNull(x) => value(x).map(Term.IsNull)
    case IsNotNull(x) => value(x).map(c => Term.Not(Term.IsNull(c)))
    case EqualTo(x, y) => compare(x, Operator.Eq, y)
    case EqualNullSafe(x, y) => compare(x, Operator.NotDistinct, y)
    case LessThan(x, y) => compare(x, Operator.Lt, y)
    case LessThanOrEqual(x, y) => compare(x, Operator.Le, y)
    case GreaterThan(x, y) => compare(x, Operator.Gt, y)
    case GreaterThanOrEqual(x, y) => compare(x, Operator.Ge, y)
    case StartsWith(x, y: Literal) => compare(x, Operator.StartsWith, y)
    case EndsWith(x, y: Literal) => compare(x, Operator.EndsWith, y)
    case Contains(x, y: Literal) => compare(x, Operator.Contains, y)
    case In(x, list) if list.forall(_.dataType == x.dataType) =>
      every(list)(literal).flatMap(in(x, _))
    // A hash set of boxed floats may tell -0.0 from 0.0, which nothing else in Spark does.
    case InSet(x, set) if !isFloating(x.dataType) =>
      every(set.toSeq)(constant(_, x.dataType)).flatMap(in(x, _))
    case x: Attribute if x.dataType == BooleanType => compare(x, Operator.Eq, Literal.TrueLiteral)
    case _ => None
  }

  /** Equal types have equal units and scales, so their stored values can be compared. */
  protected def compare(x: Expression, operator: Int, y: Expression): Option[Term] =
    if (x.dataType != y.dataType || !comparesAsStored(x.dataType)) None
    else every(Seq(x, y))(value).map(Term.Apply(operator, _))

  /** What `NULL IN ()` means depends on Spark's settings. */
  private def in(x: Expression, constants: Vector[Term]): Option[Term] =
    if (constants.isEmpty || !comparesAsStored(x.dataType)) None
    else value(x).map(Term.In(_, constants))
}

private[spark] object Pushdown {

  /** Well within SLUICE_MAX_EXPRESSION_DEPTH. */
  private final val MaxDepth = 100

  def isFloating(t: DataType): Boolean = t == FloatType || t == DoubleType

  /** Spark and Sluice agree on NaN and on -0.0. A collated string type does not equal StringType.
    * Dates, times and ANSI intervals are physically integers.
    */
  def comparesAsStored(t: DataType): Boolean = t match {
    case BooleanType | FloatType | DoubleType | StringType | BinaryType | _: DecimalType => true
    case _: UserDefinedType[_] => false
    case _ => PhysicalDataType(t).isInstanceOf[PhysicalIntegralType]
  }

  private def literal(e: Expression): Option[Term] = e match {
    case Literal(value, t) => constant(value, t)
    case _ => None
  }

  /** The value as a column of type `t` would store it. */
  private def constant(value: Any, t: DataType): Option[Term] = Option((value, t)).collect {
    case (null, _) => Term.Null
    case (x: Boolean, _) => Term.Integer(if (x) 1 else 0)
    case (x: Byte, _) => Term.Integer(x)
    case (x: Short, _) => Term.Integer(x)
    case (x: Int, _) => Term.Integer(x)
    case (x: Long, _) => Term.Integer(x)
    case (x: Float, _) => Term.Real(x)
    case (x: Double, _) => Term.Real(x)
    case (x: UTF8String, _) => Term.Bytes(x.getBytes)
    case (x: Array[Byte], _) => Term.Bytes(x)
    case (x: Decimal, decimal: DecimalType) if x.scale <= decimal.scale =>
      Term.Exact(x.toJavaBigDecimal.setScale(decimal.scale).scaleByPowerOfTen(decimal.scale))
  }

  /** The operands of a chain of ANDs, or of ORs, however it is bracketed. */
  private def chain(root: Expression): List[Expression] = {
    def gather(e: Expression, rest: List[Expression]): List[Expression] =
      if (e.getClass == root.getClass) e.children.foldRight(rest)(gather) else e :: rest
    gather(root, Nil)
  }

  def every[A](items: Seq[A])(translate: A => Option[Term]): Option[Vector[Term]] = {
    val terms = items.flatMap(translate(_)).toVector
    Option.when(terms.size == items.size)(terms)
  }
}
