package sluice.spark

import org.apache.spark.TaskContext

/** Owns all the native memory of one step of a task: a schema, and a query over it.
  *
  * It closes when the task ends, fails or is cancelled, if not before. Some operators read their
  * input on a thread that can outlive the task, so calls and closing exclude each other, and a call
  * that comes too late throws.
  */
private[spark] final class Handle(form: Form.Structs) {
  Library.load
  private val task = TaskContext.get()
  private var pointer = Native.open(new Column(form))
  if (task != null) task.addTaskCompletionListener[Unit](_ => close())

  def close(): Unit = synchronized {
    if (pointer != 0) Native.close(pointer)
    pointer = 0
  }

  /** Passes on `items`, and closes at their end: one task may read thousands of partitions. */
  def closeAfter[A](items: Iterator[A]): Iterator[A] = items ++ { close(); Iterator.empty }

  /** Gives `sink` one batch, or several if the table is too large for one. */
  def encode(table: Column, sink: Native.Sink): Unit = call(Native.encode(_, table, sink))

  /** Sets the query, once, for the methods below. */
  def prepare(condition: Option[Term], columns: Seq[Int]): Unit = call { handle =>
    condition.foreach(term => Native.filter(handle, build(term)))
    columns.foreach(index => Native.select(handle, Native.column(handle, index)))
    Native.prepare(handle)
  }

  /** False if the batch's statistics prove that no row passes. */
  def mayMatch(batch: Batch): Boolean = call(Native.mayMatch(_, batch.pages))

  def count(batch: Batch): Int = call(Native.count(_, batch.pages))

  /** Decodes the rows that pass. Each step refills `table` with more of them. */
  def scan(batch: Batch, table: Column): Iterator[Column] = {
    call(Native.add(_, batch.pages))
    Iterator.continually(table).takeWhile(_ => call(Native.next(_, table)))
  }

  private def call[A](function: Long => A): A = synchronized {
    if (pointer == 0) throw new IllegalStateException("Sluice was called after its task had ended")
    function(pointer)
  }

  private def build(term: Term): Long = term match {
    case Term.ColumnAt(index) => Native.column(pointer, index)
    case Term.Null => Native.nullConstant(pointer)
    case Term.Integer(value) => Native.integer(pointer, value)
    case Term.WideInteger(value) => Native.decimal(pointer, value.toString)
    case Term.Real(value) => Native.real(pointer, value)
    case Term.Bytes(value) => Native.bytes(pointer, value)
    case Term.Not(operand) => Native.not(pointer, build(operand))
    case Term.IsNull(operand) => Native.isNull(pointer, build(operand))
    case Term.In(operand, list) => Native.in(pointer, build(operand), list.map(build).toArray)
    case Term.Apply(operator, operands) =>
      operands.map(build).reduce(Native.binary(pointer, _, operator, _))
  }
}
