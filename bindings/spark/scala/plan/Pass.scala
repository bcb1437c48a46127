package sluice.spark.plan

import scala.collection.mutable.ArrayBuffer
import scala.util.{Failure, Try}

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.joins.SluiceInternals
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.types.{IntegerType, StructType}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import sluice.spark.{Batch, Column, Form, Handle, Query, Rows, Scan}
import sluice.spark.Native.Outcome

/** What a Sluice node sends to its tasks.
  *
  * @param result       the types that the query selects: the node's, or one byte if it has none
  * @param replayInput  the table's columns that the replay reads
  * @param joinKeys     for some of the table's columns, a join's hash table of the wanted values
  */
private[plan] final case class Job(
    table: StructType,
    result: StructType,
    query: Query,
    replay: Replay,
    replayInput: Vector[Int],
    joinKeys: Seq[(Int, Broadcast[Any])],
    scratchLimit: Long,
    metrics: Map[String, SQLMetric])

/** One job on one partition.
  *
  * The batches are taken in runs. A projection's run is one batch. That of an aggregation or a sort
  * is the whole partition, unless memory runs short. None of a run's output is handed on until all
  * of it is computed, so after an overflow its batches can be replayed instead.
  */
private[plan] final class Pass(job: Job, input: Iterator[CachedBatch]) {
  private val form = Form.ofStruct(job.table).get
  private val table = new Column(Form.ofStruct(job.result).get)
  private val handle = new Handle(form)
  private var peak = 0L

  private val batches = input.map { batch =>
    job.metrics("batches") += 1
    batch.asInstanceOf[Batch]
  }

  def toRows(columns: Int): Iterator[InternalRow] = Rows(table.children.take(columns), counts)

  def toColumns: Iterator[ColumnarBatch] = {
    val vectors = table.children.toArray[ColumnVector]
    counts.map(new ColumnarBatch(vectors, _))
  }

  /** Each step refills the table and gives its rows, of which there is at least one. */
  private def counts: Iterator[Int] = {
    val steps = if (timed(prepare())) Pass.repeat(batches.hasNext)(run()) else replay(batches)
    val counted = steps.map { rows => job.metrics("numOutputRows") += rows; rows }
    handle.closeAfter(counted.filter(_ > 0))
  }

  private def prepare(): Boolean = handle.prepare(job.query) && {
    for ((index, broadcast) <- job.joinKeys; keys <- SluiceInternals.keysOf(broadcast.value)) {
      val column = new Column(form.children(index))
      if (column.dataType == IntegerType) keys.foreach(key => column.addInt(key.toInt))
      else keys.foreach(column.addLong)
      handle.hint(index, column)
    }
    true
  }

  private def run(): Iterator[Int] = {
    val gathers = job.query.gathers
    val taken = ArrayBuffer.empty[Batch]
    var takenBytes = 0L
    var fits, hasRoom = true
    while (fits && hasRoom && batches.hasNext) {
      val batch = batches.next()
      val outcome = timed(handle.add(batch))
      if (outcome == Outcome.Skipped) job.metrics("skippedBatches") += 1
      else {
        taken += batch
        takenBytes += batch.pages.foldLeft(0L)(_ + _.length)
        fits = outcome == Outcome.Added
        // As much again is for a table that doubles, and is then left to the operators above.
        hasRoom = gathers && reserve(handle.held + takenBytes) && handle.held <= job.scratchLimit
      }
    }
    fits = fits && timed((!gathers || handle.finish()) && handle.collect())
    if (gathers || !fits) handle.restart()
    reserve(0)
    if (fits) handle.results(table)
    else replay(if (gathers) taken.iterator ++ batches else taken.iterator)
  }

  private def reserve(more: Long): Boolean = {
    val held = handle.held
    if (held > peak) job.metrics("peakMemory") += held - peak
    peak = peak.max(held)
    handle.reserve(more)
  }

  /** An error waits for the rows before it to be taken, since a LIMIT may never ask for its row. */
  private def replay(batches: Iterator[Batch]): Iterator[Int] = {
    val counted = batches.map { batch => job.metrics("replayedBatches") += 1; batch }
    val rows = job.replay(new Scan(form, job.replayInput).toRows(counted))
    Pass.repeat(rows.hasNext) {
      table.reset()
      Try(while (table.rows < Pass.ReplayRows && rows.hasNext) table.addRow(rows.next())) match {
        case Failure(error) => Iterator.single(table.rows) ++ (throw error)
        case _ => Iterator.single(table.rows)
      }
    }
  }

  private def timed[A](work: => A): A = {
    val start = System.nanoTime()
    try work
    finally job.metrics("time") += System.nanoTime() - start
  }
}

private[plan] object Pass {
  private final val ReplayRows = 1024

  /** The items of `step`, once and then again while `more` holds. Nothing runs until it must. */
  def repeat[A](more: => Boolean)(step: => Iterator[A]): Iterator[A] =
    Iterator.from(0).takeWhile(_ == 0 || more).flatMap(_ => step)
}
