package org.apache.spark.sql.execution.joins

import scala.reflect.ClassTag

import org.apache.spark.TaskContext
import org.apache.spark.memory.TaskMemoryManager
import org.apache.spark.rdd.RDD

/** All that Sluice needs of what Spark keeps private to its own packages. Each is public to the
  * JVM, so it does not matter which class loader has the jar.
  */
object SluiceInternals {
  def memoryOf(task: TaskContext): TaskMemoryManager = task.taskMemoryManager()

  def stopIfKilled(task: TaskContext): Unit = task.killTaskIfInterrupted()

  /** Without the cleaning of the closure, which takes longer than a short query's tasks. */
  def mapPartitions[A, B: ClassTag](rdd: RDD[A])(f: Iterator[A] => Iterator[B]): RDD[B] =
    rdd.mapPartitionsInternal(f)

  /** The keys of what a hash join has broadcast, if they are single integers. */
  def keysOf(broadcast: Any): Option[Iterator[Long]] = broadcast match {
    case relation: LongHashedRelation => Some(relation.asReadOnlyCopy().keys().map(_.getLong(0)))
    case _ => None
  }
}
