package sluice.spark

import java.io.IOException
import java.nio.file.{Files, Paths}
import java.util.Locale

import org.apache.spark.{SparkEnv, SparkFiles}

/** Loads the native library that the jar holds. A JVM loads only files, and only from a file system
  * that allows execution, so the library is unpacked into the first folder that does.
  */
private[spark] object Library {
  private final val Setting = "spark.sluice.libraryDir"

  /** Unlike a static initializer, this gives every task the real cause of a failure. */
  lazy val load: Unit = {
    val failures = Seq.newBuilder[String]
    val loaded = folders.exists { folder =>
      try { loadFrom(folder); true }
      catch {
        case e @ (_: IOException | _: UnsatisfiedLinkError) => failures += s"\n  $folder: $e"; false
      }
    }
    if (!loaded)
      throw new UnsupportedOperationException(
        s"Sluice could not load its native library. Set $Setting to a folder that every executor " +
          "can write to, and that is not mounted noexec. It tried:" + failures.result().mkString)
  }

  /** The user's choice alone, if there is one. Spark's folder for a job's files is under
    * spark.local.dir on the driver, and is the working directory of an executor.
    */
  private def folders: Seq[String] = {
    val spark = Option(SparkEnv.get)
    spark.flatMap(_.conf.getOption(Setting)) match {
      case Some(chosen) => Seq(chosen)
      case None =>
        val forFiles = spark.map(_ => SparkFiles.getRootDirectory()).toSeq
        sys.props("java.io.tmpdir") +: forFiles :+ sys.props("user.dir")
    }
  }

  /** Each class loader gets a file of its own, because the JVM lets only one load a given path. */
  private def loadFrom(folder: String): Unit = {
    val platform = sys.props("os.name").toLowerCase(Locale.ROOT) + "-" +
      sys.props("os.arch").replace("amd64", "x86_64")
    val library = getClass.getResourceAsStream(s"native/$platform/libsluice_jni.so")
    if (library == null)
      throw new UnsupportedOperationException(s"Sluice's jar has no library for $platform")
    try {
      // No other user may enter the new folder, and so none can swap the file.
      val file = Files.createTempDirectory(Paths.get(folder), "sluice").resolve("libsluice_jni.so")
      try {
        Files.copy(library, file)
        System.load(file.toAbsolutePath.toString)
      } finally {
        Files.deleteIfExists(file)
        Files.delete(file.getParent)
      }
    } finally library.close()
  }
}
