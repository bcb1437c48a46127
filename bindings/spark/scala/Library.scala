package sluice.spark

import java.nio.file.Files

import scala.util.Using

/** Loads the native library that the jar holds. */
private[spark] object Library {

  /** Unlike a static initializer, this gives every task the real cause of a failure. Each class
    * loader gets a file of its own, because the JVM lets only one load a given path.
    */
  lazy val load: Unit = {
    val platform = s"${sys.props("os.name").toLowerCase(java.util.Locale.ROOT)}-" +
      sys.props("os.arch").replace("amd64", "x86_64")
    val library = getClass.getResourceAsStream(s"native/$platform/libsluice_jni.so")
    if (library == null)
      throw new UnsupportedOperationException(s"Sluice's jar has no library for $platform")
    Using.resource(library) { _ =>
      val file = Files.createTempFile("libsluice_jni", ".so")
      try {
        Using.resource(Files.newOutputStream(file))(library.transferTo)
        System.load(file.toAbsolutePath.toString)
      } finally Files.delete(file)
    }
  }
}
