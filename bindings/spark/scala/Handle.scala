package sluice.spark

import org.apache.spark.TaskContext
import org.apache.spark.sql.execution.joins.SluiceInternals

/** Owns all the native memory of one step of a task: a schema, and a query over it.
  *
  * It closes when the task ends, fails or is cancelled, if not before. Some operators read their
  * input on a thread that can outlive the task, so calls and closing exclude each other, and a call
  * that comes too late throws.
  */
private[spark] final class Handle(form: Form.Structs) {
  Library.load
  private val task = TaskContext.get()
  private val reservation = Option(task).map(t => new Reservation(SluiceInternals.memoryOf(t)))
  private var pointer = Native.open(new Column(form))
  if (task != null) task.addTaskCompletionListener[Unit](_ => close())

  def close(): Unit = synchronized {
    if (pointer != 0) Native.close(pointer)
    pointer = 0
    reservation.foreach(_.resize(0))
  }

  /** Passes on `items`, and closes at their end: one task may read thousands of partitions. */
  def closeAfter[A](items: Iterator[A]): Iterator[A] = items ++ { close(); Iterator.empty }

  /** Gives `sink` one batch, or several if the table is too large for one. */
  def encode(table: Column, sink: Native.Sink): Unit = call(Native.encode(_, table, sink))

  /** Sets the query, once, for the methods below. False if it is beyond the library. */
  def prepare(query: Query): Boolean = call { handle =>
    query.build(Native.query(handle))
    Native.prepare(handle)
  }

  /** Lets later batches drop the rows whose `column` is not among `keys`, which have its form. */
  def hint(column: Int, keys: Column): Unit = call(Native.hint(_, column, keys))

  /** False if the batch's statistics prove that no row passes. */
  def mayMatch(batch: Batch): Boolean = call(Native.mayMatch(_, batch.pages))

  def count(batch: Batch): Int = call(Native.count(_, batch.pages))

  /** Runs the query on one more batch, and gives a Native.Outcome. */
  def add(batch: Batch): Int = call(Native.add(_, batch.pages))

  /** Ends the input of an aggregation or a sort. False after an overflow. */
  def finish(): Boolean = call(Native.finish)

  /** Computes all the output so far, for `results`. False after an overflow, which leaves none. */
  def collect(): Boolean = call(Native.collect)

  /** Forgets the input, but not the results. Needed after `finish`, and after an overflow. */
  def restart(): Unit = call(Native.restart)

  /** Each step refills `table` with more of what was collected, and gives its rows. */
  def results(table: Column): Iterator[Int] =
    Iterator.continually(call(Native.next(_, table))).takeWhile(identity).map(_ => table.rows)

  /** The bytes of native memory that it holds now. */
  def held: Long = call(Native.held)

  /** Charges the task for those and `more`. False if Spark grants less. */
  def reserve(more: Long): Boolean = call(h => reservation.forall(_.resize(Native.held(h) + more)))

  private def call[A](function: Long => A): A = synchronized {
    if (pointer == 0) throw new IllegalStateException("Sluice was called after its task had ended")
    if (task != null) SluiceInternals.stopIfKilled(task) // not every source checks
    function(pointer)
  }
}
