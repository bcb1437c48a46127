package sluice.spark

import org.apache.spark.memory.{MemoryConsumer, TaskMemoryManager}

/** A share of a task's execution memory, which stands for memory that Spark did not allocate. It is
  * taken off the heap if Spark's own operators take theirs there.
  */
private[spark] final class Reservation(manager: TaskMemoryManager)
    extends MemoryConsumer(manager, manager.getTungstenMemoryMode) {

  /** False if Spark grants less. The size goes in steps, since each change takes a lock that all
    * the executor's tasks share.
    */
  def resize(bytes: Long): Boolean = {
    val step = 1L << 20
    val change = (bytes + step - 1) / step * step - getUsed
    if (change < 0) freeMemory(-change)
    change <= 0 || acquireMemory(change) == change
  }

  /** Other operators of the task run only while they take the output, which frees it. */
  override def spill(size: Long, trigger: MemoryConsumer): Long = 0
}
