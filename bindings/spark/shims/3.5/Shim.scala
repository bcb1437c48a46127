package sluice.spark

import org.apache.spark.sql.catalyst.types.PhysicalDataType
import org.apache.spark.sql.columnar.CachedBatchSerializer
import org.apache.spark.sql.types.DataType

/** What is particular to Spark 3.5. */
private[spark] object Shim {
  final val Jar = "sluice-spark-3.5.jar"

  def forms(t: DataType): PartialFunction[PhysicalDataType, Form] = PartialFunction.empty
}

private[spark] abstract class SerializerShim extends CachedBatchSerializer
