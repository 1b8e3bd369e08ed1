/// Whether a screen made an entry, which decides who discards it. The numbers are stored.
package enum EntryPurpose: Int, Sendable {
  /// It stays until the app discards it.
  case plain = 0
  /// It is discarded once it has succeeded and a later read holds it.
  case optimistic = 1
  /// An optimistic entry that deletes what its lane is about. The lane's refused and doubtful ones go with it.
  case removal = 2
}
