package sluice.spark

/** A query of <sluice/query.h>, in a form that can travel from the driver to a task.
  *
  * @param next the query over this one's groups
  */
private[spark] final case class Query(
    filter: Option[Term],
    select: Vector[Term] = Vector.empty,
    keys: Vector[Term] = Vector.empty,
    aggregates: Vector[Query.Aggregate] = Vector.empty,
    order: Vector[Query.SortKey] = Vector.empty,
    limit: Option[Int] = None,
    next: Option[Query] = None) {

  /** Whether it has no output until its input has ended. */
  def gathers: Boolean = keys.nonEmpty || aggregates.nonEmpty || order.nonEmpty

  /** Takes its steps in a native query. */
  def build(query: Long): Unit = {
    def term(t: Term) = Term.build(query, t)
    filter.foreach(condition => Native.filter(query, term(condition)))
    keys.foreach(key => Native.groupBy(query, term(key)))
    for (a <- aggregates)
      Native.aggregate(query, a.function, a.values.map(term).toArray, a.where.fold(0L)(term))
    order.foreach(key => Native.sort(query, term(key.value), key.descending))
    select.foreach(value => Native.select(query, term(value)))
    limit.foreach(Native.limit(query, _))
    next.foreach(_.build(Native.andThen(query)))
  }
}

private[spark] object Query {
  final case class Aggregate(function: String, values: Vector[Term], where: Option[Term])
  final case class SortKey(value: Term, descending: Boolean)
}
