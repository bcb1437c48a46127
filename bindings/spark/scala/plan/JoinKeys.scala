package sluice.spark.plan

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Expression}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.{Inner, LeftSemi}
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.types.{IntegerType, LongType}

import sluice.spark.Term

/** Gives the keys of a broadcast join to the Sluice scan that feeds it, so that rows without a
  * match are dropped before they are decoded. The join stays, and checks them again.
  *
  * It needs adaptive execution, under which the broadcast is complete and its size is known.
  */
private[spark] object JoinKeys {
  final case class Source(column: Int, stage: BroadcastQueryStageExec)

  def apply(plan: SparkPlan): SparkPlan =
    if (!Settings.joinKeys) plan
    else plan.transformUp {
      case join: BroadcastHashJoinExec if join.joinType == Inner || join.joinType == LeftSemi =>
        val (keys, build) =
          if (join.buildSide == BuildLeft) (join.rightKeys, join.left)
          else (join.leftKeys, join.right)
        (keys, build) match {
          case (Seq(key), stage: BroadcastQueryStageExec) => onStream(join)(narrow(_, key, stage))
          case _ => join
        }
    }

  private def onStream(join: BroadcastHashJoinExec)(f: SparkPlan => SparkPlan): SparkPlan =
    join.withNewChildren(
      if (join.buildSide == BuildLeft) Seq(join.left, f(join.right))
      else Seq(f(join.left), join.right))

  /** Follows the key down through the operators that treat each row by itself. */
  private def narrow(
      plan: SparkPlan,
      key: Expression,
      stage: BroadcastQueryStageExec): SparkPlan = {
    val index = key match {
      case column: Attribute if key.dataType == IntegerType || key.dataType == LongType =>
        plan.output.indexWhere(_.exprId == column.exprId)
      case _ => -1
    }
    plan match {
      case _ if index < 0 || !plan.expressions.forall(_.deterministic) => plan
      case project: ProjectExec =>
        val below = project.projectList(index) match {
          case alias: Alias => alias.child
          case column => column
        }
        project.mapChildren(narrow(_, below, stage))
      case filter: FilterExec => filter.mapChildren(narrow(_, key, stage))
      case join: BroadcastHashJoinExec => onStream(join)(narrow(_, key, stage))
      case node: SluiceExec if !node.work.query.gathers && pays(node.work, stage) =>
        node.work.query.select(index) match {
          case Term.ColumnAt(column) =>
            node.copy(joins = node.joins :+ Source(column, stage))(node.work)
          case _ => node
        }
      case _ => plan
    }
  }

  /** Each task makes its own set of the keys, so they must be few beside its rows. */
  private def pays(work: Work, stage: BroadcastQueryStageExec): Boolean = {
    val partitions = work.scan.baseCacheRDD().getNumPartitions
    work.scan.relation.computeStats().rowCount.exists { rows =>
      stage.getRuntimeStatistics.rowCount.exists(_ * partitions * RowsPerKey <= rows)
    }
  }

  private final val RowsPerKey = 8
}
