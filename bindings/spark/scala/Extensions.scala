package sluice.spark

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}

import sluice.spark.plan.{JoinKeys, Planner}

/** Runs the operators above a cached relation in Sluice: name this class in `spark.sql.extensions`.
  */
final class Extensions extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = {
    Version.check()

    // Adaptive execution builds a cache in a stage of its own, and plans again by what it learns.
    // So a cache that is not built yet is left for the next round.
    extensions.injectQueryStagePrepRule(_ => new Planner(accepts = _.isMaterialized))

    // This hook sees every plan, or each stage of an adaptive one, just before it runs.
    extensions.injectColumnar { _ =>
      new ColumnarRule {
        override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
          def apply(plan: SparkPlan): SparkPlan = JoinKeys(new Planner(accepts = _ => true)(plan))
        }
      }
    }
  }
}
