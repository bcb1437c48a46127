package sluice

/** What the sources use of Scala 2.13's library, for 2.12. */
package object spark {
  private[spark] implicit class OptionCompanion(companion: Option.type) {
    def when[A](condition: Boolean)(value: => A): Option[A] = if (condition) Some(value) else None
  }
}
