package sluice.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.types.{StructField, StructType}

import sluice.spark.{CacheSerializer, Form, Pushdown, Query, Term}
import sluice.spark.Pushdown.every

/** Replaces the operators directly above a scan of Sluice's cache with a SluiceExec, as many of
  * them as are certain to give Spark's result.
  */
private[spark] final class Planner(accepts: InMemoryTableScanExec => Boolean)
    extends Rule[SparkPlan] with PredicateHelper {

  def apply(plan: SparkPlan): SparkPlan = if (Settings.enabled) rewrite(plan, None) else plan

  private def rewrite(plan: SparkPlan, parent: Option[SparkPlan]): SparkPlan = {
    val replacement = plan match {
      case a: HashAggregateExec =>
        source(a.child).flatMap(from => aggregate(a, from).orElse(inTwoSteps(a, from)))
      // Only a shuffle is certain not to need the order in which this one gives its groups.
      case a: SortAggregateExec if parent.exists(_.isInstanceOf[ShuffleExchangeExec]) =>
        val unsorted = a.child match {
          case sort: SortExec if !sort.global => sort.child
          case child => child
        }
        source(unsorted).flatMap(aggregate(a, _))
      case top: TakeOrderedAndProjectExec =>
        source(top.child).flatMap(topRows(top, _)).map(node => top.withNewChildren(Seq(node)))
      case _: ProjectExec | _: FilterExec =>
        source(plan).flatMap(rows(_, computes = !parent.exists(defers)))
      case _ => None
    }
    replacement.map(inPlaceOf(plan)).getOrElse(plan.mapChildren(rewrite(_, Some(plan))))
  }

  /** Generated code computes this operator's input only for the rows that it, or one above, keeps.
    * So an overflow in another row is no error.
    */
  private def defers(operator: SparkPlan): Boolean = operator match {
    case _: BaseJoinExec | _: SampleExec | _: FilterExec | _: ProjectExec => true
    case _ => false
  }

  /** Adaptive execution finds an operator's logical plan by its tags. */
  private def inPlaceOf(old: SparkPlan)(node: SparkPlan): SparkPlan = {
    node.copyTagsFrom(old)
    node
  }

  /** A scan, perhaps under a filter, perhaps under a projection. */
  private final class Source(
      val plan: SparkPlan,
      val project: Option[ProjectExec],
      val conditions: Seq[Expression],
      val scan: InMemoryTableScanExec) {
    val translation = new Translation(scan.relation.output)
    private val aliases =
      project.toSeq.flatMap(_.projectList).collect { case a: Alias => a.exprId -> a.child }.toMap

    private val terms = conditions.map(translation.exactly)

    /** Whether Sluice can apply the whole filter. */
    val isExact: Boolean = terms.forall(_.isDefined)

    /** Spark's part of a filter may be what guards the rest from an overflow. */
    val (pushed, residual) = conditions.zip(terms).partition { case (_, term) =>
      term.exists(isExact || !Translation.canOverflow(_))
    } match { case (a, b) => (a.map(_._1), b.map(_._1)) }

    /** With what can be said of the rows that the residual keeps. */
    def filter: Option[Term] = {
      val exact = if (isExact) terms.flatten else pushed.flatMap(translation.exactly(_))
      val all = exact ++ new Pushdown(scan.relation.output).condition(residual)
      if (all.isEmpty) None else Some(Term.and(all))
    }

    /** The projection's columns in which Spark might throw. */
    def fallible: Iterable[ExprId] =
      aliases.keys.filter(id => translation.value(aliases(id)).forall(Translation.canOverflow))

    /** An expression of the plan's output, as one of the table's columns. */
    def resolve(e: Expression): Expression = e.transformUp {
      case column: Attribute => aliases.getOrElse(column.exprId, column)
      case alias: Alias => alias.child
    }
  }

  private def source(plan: SparkPlan): Option[Source] = {
    val (project, filtered) = plan match {
      case p: ProjectExec => (Some(p), p.child)
      case _ => (None, plan)
    }
    val (conditions, leaf) = filtered match {
      case f: FilterExec => (splitConjunctivePredicates(f.condition), f.child)
      case _ => (Nil, filtered)
    }
    val scan = leaf match {
      case stage: TableCacheQueryStageExec => stage.plan
      case _ => leaf
    }
    scan match {
      // What `rand(7) < 0.5` says of a row depends on the rows that it saw before.
      case s: InMemoryTableScanExec if isSluices(s) && conditions.forall(_.deterministic) =>
        Some(new Source(plan, project, conditions, s))
      case _ => None
    }
  }

  /** Spark looks for the metrics of `observe` below a scan, so such a scan must stay. */
  private def isSluices(scan: InMemoryTableScanExec): Boolean = {
    def table = StructType(scan.relation.output.map(c => StructField(c.name, c.dataType)))
    scan.relation.cacheBuilder.serializer.isInstanceOf[CacheSerializer] &&
    Form.ofStruct(table).isDefined && accepts(scan) && CollectMetricsExec.collect(scan).isEmpty
  }

  private def aggregate(a: BaseAggregateExec, from: Source): Option[SparkPlan] = {
    val isPartial = a.requiredChildDistributionExpressions.isEmpty &&
      a.aggregateExpressions.forall(e => e.mode == Partial && !e.isDistinct)
    val buffers = a.aggregateExpressions.flatMap(_.aggregateFunction.inputAggBufferAttributes)
    val fields = a.groupingExpressions.map(_.toAttribute) ++ buffers
    val givesFields = fields.nonEmpty && a.resultExpressions.forall(_.isInstanceOf[Attribute]) &&
      a.output.map(_.dataType) == fields.map(_.dataType) &&
      a.output.zip(a.groupingExpressions).forall(pair => pair._1.exprId == pair._2.exprId)
    // Spark projects every row, so an overflow is an error even where no function takes the value.
    val taken = (a.groupingExpressions ++ a.aggregateExpressions).flatMap(alwaysRead)
    if (!isPartial || !givesFields || !from.isExact || !from.fallible.forall(taken.contains)) None
    else {
      val keys = a.groupingExpressions.map(from.resolve)
      val functions =
        a.aggregateExpressions.map(e => from.resolve(e).asInstanceOf[AggregateExpression])
      new Aggregation(from.translation, keys).query(from.filter, functions).map { query =>
        SluiceExec(a.output, a)(Work(from.scan, query, Replay(from.pushed, keys, Some(functions))))
      }
    }
  }

  /** Columns that `e` is certain to read in every row. */
  private def alwaysRead(e: Expression): Seq[ExprId] = e match {
    case column: Attribute => Seq(column.exprId)
    case a: AggregateExpression => alwaysRead(a.filter.getOrElse(a.aggregateFunction))
    case x: BinaryArithmetic if !x.left.nullable => x.children.flatMap(alwaysRead)
    case _ => e.children.take(1).flatMap(alwaysRead)
  }

  /** Where the groups need no shuffle, Spark may have merged the two steps into one. */
  private def inTwoSteps(a: HashAggregateExec, from: Source): Option[SparkPlan] =
    if (a.requiredChildDistributionExpressions.isEmpty) None
    else if (a.aggregateExpressions.exists(_.mode != Complete)) None
    else {
      val keys = a.groupingExpressions.map(_.toAttribute)
      val functions = a.aggregateExpressions.map(_.aggregateFunction)
      val first = a.copy(
        requiredChildDistributionExpressions = None,
        aggregateExpressions = a.aggregateExpressions.map(_.copy(mode = Partial)),
        aggregateAttributes = functions.flatMap(_.aggBufferAttributes),
        resultExpressions = keys ++ functions.flatMap(_.inputAggBufferAttributes))
      aggregate(first, from).map { node =>
        a.copy(
          groupingExpressions = keys,
          aggregateExpressions = a.aggregateExpressions.map(_.copy(mode = Final, filter = None)),
          initialInputBufferOffset = keys.size,
          child = inPlaceOf(a)(node))
      }
    }

  /** The operator stays, and chooses among the top rows of each partition. */
  private def topRows(top: TakeOrderedAndProjectExec, from: Source): Option[SparkPlan] = {
    val values = from.plan.output.map(from.resolve)
    val keys = top.sortOrder.map(order => from.resolve(order.child))
    // Sluice computes other values for the top rows alone, and would miss an error in the rest.
    val isPlain = values.forall(v => v.isInstanceOf[Attribute] || keys.exists(_.semanticEquals(v)))
    for {
      select <- every(values)(from.translation.stored) if from.isExact && isPlain && select.nonEmpty
      terms <- every(keys)(from.translation.key)
    } yield {
      val order = top.sortOrder.zip(terms).flatMap { case (key, term) =>
        val nullsFirst = key.nullOrdering == NullsFirst && key.child.nullable
        (if (nullsFirst) Seq(Query.SortKey(Term.IsNull(term), descending = true)) else Nil) :+
          Query.SortKey(term, key.direction == Descending)
      }
      val query = Query(from.filter, select, order = order.toVector, limit = Some(top.limit))
      val work = Work(from.scan, query, Replay(from.pushed, values), top.sortOrder)
      inPlaceOf(from.plan)(SluiceExec(from.plan.output, from.plan)(work))
    }
  }

  private def rows(from: Source, computes: Boolean): Option[SparkPlan] = {
    val values = from.plan.output.map(from.resolve)
    val isWhole = from.isExact && (computes || values.forall(_.isInstanceOf[Attribute]))
    val whole = if (isWhole) selection(from, from.plan, values) else None
    whole.orElse(from.filter.flatMap(_ => filterAlone(from)))
  }

  /** Leaves the projection to Spark, and the residual. */
  private def filterAlone(from: Source): Option[SparkPlan] = {
    val filtered =
      from.pushed.reduceOption(And).fold[SparkPlan](from.scan)(FilterExec(_, from.scan))
    val above = from.project.fold[Seq[Expression]](from.plan.output)(_.projectList)
    val needed = AttributeSet(above ++ from.residual)
    val columns = filtered.output.filter(needed.contains)
    selection(from, ProjectExec(columns, filtered), columns).map { node =>
      val below = from.project.fold(from.plan)(_.child)
      val scanned = inPlaceOf(below)(node)
      val rest = from.residual.reduceOption(And).map(c => inPlaceOf(below)(FilterExec(c, scanned)))
      from.project.fold(rest.getOrElse(scanned))(_.withNewChildren(Seq(rest.getOrElse(scanned))))
    }
  }

  /** A query must select something, so for rows without columns it selects a constant. */
  private def selection(from: Source, replaced: SparkPlan, values: Seq[Expression]) = {
    val selected = if (values.isEmpty) Seq(Literal(0.toByte)) else values
    every(selected)(from.translation.stored).map { select =>
      val work = Work(from.scan, Query(from.filter, select), Replay(from.pushed, selected))
      SluiceExec(replaced.output, replaced)(work)
    }
  }
}
