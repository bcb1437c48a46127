package sluice.spark

import org.apache.spark.SPARK_VERSION

/** The Spark that is running. This must work on the wrong Scala too, so it uses none of Scala's
  * collections.
  */
private[spark] object Version {
  private val numbers = SPARK_VERSION.split("[^0-9]")
  private val major = Integer.parseInt(numbers(0))
  private val minor = Integer.parseInt(numbers(1))

  def isAtLeast(major: Int, minor: Int): Boolean =
    this.major > major || this.major == major && this.minor >= minor

  /** Each class that Spark creates by name calls this first, or the user would get a linkage error
    * from somewhere inside a query.
    */
  def check(): Unit = {
    val language = scala.util.Properties.versionNumberString
    val jar =
      if (major == 4 && language.startsWith("2.13.")) "sluice-spark.jar"
      else if (major == 3 && minor == 5 && language.startsWith("2.12.")) "sluice-spark-3.5.jar"
      else null
    if (jar != Shim.Jar) {
      val advice =
        if (jar != null) "Use " + jar
        else "Sluice has jars for Spark 3.5 with Scala 2.12, and for Spark 4 with Scala 2.13"
      throw new UnsupportedOperationException(
        s"${Shim.Jar} does not work on Spark $SPARK_VERSION with Scala $language. $advice.")
    }
  }
}
