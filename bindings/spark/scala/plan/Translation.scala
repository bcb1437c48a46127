package sluice.spark.plan

import java.math.BigDecimal

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import sluice.spark.{Form, Pushdown, Term}
import sluice.spark.Pushdown.every
import sluice.spark.Term.{Clock, Operator, call, cast}

/** Translates Spark's expressions, with their arithmetic.
  *
  * A term either has Spark's value or overflows, and it overflows wherever Spark would wrap, give
  * NULL or throw. Those rows go to a Replay, so nothing here depends on ANSI mode.
  *
  * Values are as they are stored: a decimal is its unscaled integer, a date its days, a boolean 0
  * or 1, and a string its bytes.
  */
private[plan] final class Translation(columns: Seq[Attribute]) extends Pushdown(columns) {
  import Translation._

  /** The value in the very form that a Column of its type has. */
  def stored(e: Expression): Option[Term] = e match {
    case _: Attribute => value(e)
    case _ => for (term <- value(e); form <- flatForm(e.dataType)) yield cast(term, form.format)
  }

  /** The same, if rows can be grouped or sorted by it. */
  def key(e: Expression): Option[Term] = flatForm(e.dataType).flatMap(_ => stored(e))

  override def value(e: Expression): Option[Term] = e match {
    case _: Attribute => super.value(e)
    case _ if flatForm(e.dataType).isEmpty => None
    case _: Literal => super.value(e)
    case c: Cast => value(c.child).flatMap(converted(_, c.child.dataType, c.dataType))
    case x: Add => arithmetic("add", x)
    case x: Subtract => arithmetic("subtract", x)
    case x: Multiply => arithmetic("multiply", x)
    case x: Divide if x.dataType == DoubleType => byConstant("divide", x)
    case x: IntegralDivide if isInteger(x.left.dataType) => byConstant("integer_divide", x)
    case x: Remainder if isInteger(x.dataType) => byConstant("remainder", x)
    case x: UnaryMinus => signed("negate", x.child)
    case x: Abs => signed("abs", x.child)
    case x: UnscaledValue => value(x.child)
    case x: DateAdd => ofAll("add", x.children).map(cast(_, "i"))
    case x: DateSub => ofAll("subtract", x.children).map(cast(_, "i"))
    case x: DateDiff => ofAll("subtract", x.children).map(cast(_, "i"))
    case x: Year => calendar("year", x.child)
    case x: Month => calendar("month", x.child)
    case x: DayOfMonth => calendar("day", x.child)
    case x: Coalesce if x.children.size > 1 => ofAll("fill_null", x.children)
    case x: If => choice(Seq(x.predicate -> x.trueValue), Some(x.falseValue))
    case x: CaseWhen => choice(x.branches, x.elseValue)
    case _: Predicate | _: Like => exactly(e).map(cast(_, "c"))
    case _ => None
  }

  override protected def test(e: Expression): Option[Term] = e match {
    case Like(x, Literal(pattern: UTF8String, StringType), escape)
        if x.dataType == StringType && matchesAsBytes(pattern.toString, escape) =>
      value(x).map(call("like", _, Term.Bytes(pattern.getBytes)))
    case _: If | _: CaseWhen | _: Coalesce => compare(e, Operator.Eq, Literal.TrueLiteral)
    case _ => super.test(e)
  }

  private def ofAll(function: String, operands: Seq[Expression]): Option[Term] =
    every(operands)(value).map(Term.Call(function, _))

  private def choice(branches: Seq[(Expression, Expression)], rest: Option[Expression]) = {
    val terms = branches.flatMap(branch => Seq(exactly(branch._1), value(branch._2)))
    every(terms ++ rest.map(value))(identity).map(Term.Call("when", _))
  }

  private def arithmetic(function: String, e: BinaryArithmetic): Option[Term] =
    (e.left.dataType, e.right.dataType, e.dataType) match {
      case (a: DecimalType, b: DecimalType, result: DecimalType) =>
        for (left <- value(e.left); right <- value(e.right))
          yield onDecimals(function, left, a, right, b, result)
      case (_, _, DoubleType) => ofAll(function, e.children)
      case (_, _, t) if isInteger(t) => ofAll(function, e.children).map(narrowed(_, t))
      case _ => None
    }

  /** A zero divisor is NULL or an error to Spark, and the least integer over -1 is a special case.
    */
  private def byConstant(function: String, e: BinaryArithmetic): Option[Term] = e.right match {
    case Literal(divisor: Number, _) if divisor.doubleValue > 0 => ofAll(function, e.children)
    case _ => None
  }

  private def signed(function: String, x: Expression): Option[Term] = x.dataType match {
    case t: DecimalType if t.precision > 34 => None // Spark rounds what it negates to 34 digits
    case _: DecimalType | DoubleType => value(x).map(call(function, _))
    case t if isInteger(t) => value(x).map(term => narrowed(call(function, term), t))
    case _ => None
  }

  private def calendar(function: String, date: Expression): Option[Term] = value(date).map { days =>
    val elapsed = call("multiply", Term.Seconds(Clock.Duration, 86400), days)
    call(function, call("add", Term.Seconds(Clock.Timestamp, 0), elapsed))
  }
}

private[plan] object Translation {
  def isInteger(t: DataType): Boolean =
    t == ByteType || t == ShortType || t == IntegerType || t == LongType

  /** Of a type whose values can be computed, compared and grouped as they are stored. */
  def flatForm(t: DataType): Option[Form] =
    if (Pushdown.comparesAsStored(t)) Form.of(t) else None

  /** Whether Spark might throw for some row, where this term overflows. */
  def canOverflow(term: Term): Boolean = term match {
    case Term.Call("like" | "when" | "fill_null" | "remainder", terms) => terms.exists(canOverflow)
    case _: Term.Call => true
    case Term.Apply(_, operands) => operands.exists(canOverflow)
    case Term.Not(operand) => canOverflow(operand)
    case Term.IsNull(operand) => canOverflow(operand)
    case Term.In(operand, _) => canOverflow(operand)
    case _ => false
  }

  /** Spark matches characters, and reads invalid UTF-8 as U+FFFD. That is the same as matching
    * bytes if the pattern has only ASCII text and `%`.
    */
  private def matchesAsBytes(pattern: String, escape: Char): Boolean =
    pattern.forall(c => c < 128 && c != '_' && c != '\\' && c != escape)

  /** Sluice computes integers in 64 bits. */
  private def narrowed(term: Term, t: DataType): Term =
    if (t == LongType) term else cast(term, Form.of(t).get.format)

  private def digits(precision: Int): String = s"d:$precision,0"

  private def isWide(t: DecimalType): Boolean = t.precision > Decimal.MAX_LONG_DIGITS

  /** Has Sluice compute with it in up to 128 bits. */
  private def widened(term: Term, t: DecimalType): Term =
    if (isWide(t) && !term.isInstanceOf[Term.Exact]) term
    else cast(term, digits(t.precision.max(19)))

  /** Times a power of ten. A negative one leaves a fraction, which a cast rounds as Spark does. */
  private def shifted(term: Term, places: Int): Term =
    if (places == 0) term
    else call("multiply", term, Term.Exact(BigDecimal.ONE.scaleByPowerOfTen(places)))

  /** The result's type holds every result, unless Spark has cut it down to 38 digits. That is
    * Sluice's own limit, so there is nothing more to check.
    */
  private def onDecimals(
      function: String,
      left: Term,
      a: DecimalType,
      right: Term,
      b: DecimalType,
      result: DecimalType): Term = {
    val isProduct = function == "multiply"
    val scale = if (isProduct) a.scale + b.scale else a.scale.max(b.scale)
    def operand(term: Term, t: DecimalType) =
      shifted(if (isWide(result)) widened(term, t) else term, if (isProduct) 0 else scale - t.scale)
    val exact = call(function, operand(left, a), operand(right, b))
    if (result.scale == scale) exact
    else cast(shifted(exact, result.scale - scale), digits(result.precision))
  }

  private def converted(term: Term, from: DataType, to: DataType): Option[Term] = (from, to) match {
    case _ if from == to => Some(term)
    case _ if (isInteger(from) || from == BooleanType) && isInteger(to) =>
      Some(if (from.defaultSize <= to.defaultSize) term else narrowed(term, to))
    case (_, DoubleType) if isInteger(from) || from == FloatType => Some(cast(term, "g"))
    case (_, b: DecimalType) if isInteger(from) =>
      Some(cast(shifted(cast(term, digits(19)), b.scale), digits(b.precision)))
    case (a: DecimalType, b: DecimalType) =>
      if (a.scale == b.scale && a.precision <= b.precision && isWide(a) == isWide(b)) Some(term)
      else Some(cast(shifted(widened(term, a), b.scale - a.scale), digits(b.precision)))
    case _ => None
  }
}
