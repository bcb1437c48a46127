package sluice.spark

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.types._
import org.apache.spark.sql.columnar.CachedBatchSerializer
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.types.{DataType, VariantType}

/** What is particular to Spark 4. The jar is compiled against the newest release, and the JVM
  * resolves a name only when it is reached, so what 4.0 lacks must be behind a test of the version.
  */
private[spark] object Shim {
  final val Jar = "sluice-spark.jar"

  /** The types that Spark 3.5 lacks. */
  def forms(t: DataType): PartialFunction[PhysicalDataType, Form] = {
    case _: PhysicalVariantType => Variants
    case p if Version.isAtLeast(4, 2) && p.isInstanceOf[PhysicalBinaryViewType] => new Shapes(t)
  }

  /** The children are in the order that ColumnVector reads them. */
  private object Variants extends Form(VariantType, "+s", 0, Seq(Form.Binaries, Form.Binaries)) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val variant = from.getVariant(i)
      to.children(0).addBytes(variant.getValue) + to.children(1).addBytes(variant.getMetadata) +
        to.endStruct()
    }
  }

  /** Geometry and geography. */
  private final class Shapes(t: DataType) extends Form(t, "z", 1) {
    def appendValue(to: Column, from: SpecializedGetters, i: Int) = {
      val shape = from.getBinaryView(i)
      to.addBytes(shape.getBaseObject, shape.getBaseOffset, shape.numBytes)
    }
  }
}

private[spark] abstract class SerializerShim extends CachedBatchSerializer {

  /** Asked for columns, an adaptive plan makes rows and converts them. That costs a copy, and fails
    * for some types. Spark calls this from 4.1 on.
    */
  override def convertToColumnarPlanIfPossible(plan: SparkPlan): SparkPlan = plan match {
    case _: AdaptiveSparkPlanExec => plan
    case _ => super.convertToColumnarPlanIfPossible(plan)
  }
}
