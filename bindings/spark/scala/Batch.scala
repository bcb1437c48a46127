package sluice.spark

import java.nio.ByteBuffer

import org.apache.spark.sql.columnar.CachedBatch

/** A batch in Sluice's saved format, as plain bytes for Spark to measure, spill and replicate.
  *
  * @param sizeInBytes of the decoded values. The planner chooses what to broadcast by this, and a
  *                    broadcast table is not compressed. The block manager measures the object.
  * @param pages       the bytes, in pieces that are all of one size but for the last
  */
@SerialVersionUID(1L)
final class Batch private (val numRows: Int, val sizeInBytes: Long, val pages: Array[Array[Byte]])
    extends CachedBatch with Serializable

private[spark] object Batch {

  /** G1 rounds an array of half a region or more up to whole regions, of 1 MiB at the least. That
    * could double a batch's memory without Spark knowing.
    */
  private final val PageSize = 64 * 1024

  def copyOf(rows: Int, decodedSize: Long, bytes: ByteBuffer): Batch = {
    val pages = Array.fill((bytes.remaining - 1) / PageSize + 1) {
      val page = new Array[Byte](bytes.remaining.min(PageSize))
      bytes.get(page)
      page
    }
    new Batch(rows, decodedSize, pages)
  }
}

/** A batch on its way from `buildFilter` to the scan, with the condition that the scan applies. */
private[spark] final case class FilteredBatch(batch: Batch, condition: Term) extends CachedBatch {
  def numRows: Int = batch.numRows
  def sizeInBytes: Long = batch.sizeInBytes
}
