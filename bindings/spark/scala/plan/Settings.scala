package sluice.spark.plan

import java.util.Locale

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.internal.SQLConf

/** The session's settings for the rules. docs/spark-rules.md describes them. */
private[plan] object Settings {
  def enabled: Boolean = flag("enabled", default = true)
  def joinKeys: Boolean = flag("joinKeys", default = true)
  def floatSums: Boolean = flag("floatSums", default = false)

  def scratchLimit: Long =
    read("scratchLimit", "64m", "a size such as 64m")(JavaUtils.byteStringAsBytes)

  private def flag(name: String, default: Boolean): Boolean =
    read(name, default.toString, "true or false")(_.toLowerCase(Locale.ROOT).toBoolean)

  private def read[A](name: String, default: String, expected: String)(parse: String => A): A = {
    val key = s"spark.sluice.rules.$name"
    val text = SQLConf.get.getConfString(key, default)
    try parse(text.trim)
    catch {
      case cause: IllegalArgumentException =>
        throw new IllegalArgumentException(s"$key must be $expected, not '$text'", cause)
    }
  }
}
