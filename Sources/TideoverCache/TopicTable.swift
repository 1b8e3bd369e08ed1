import Foundation
import TideoverSQLite

/// The topics that each URL has been read with. They go when its last reply does.
struct TopicTable {
  /// What version 2 of the cache's format adds.
  static let schema: String = """
    CREATE TABLE topics (url BLOB NOT NULL, topic BLOB NOT NULL, PRIMARY KEY (url, topic)) WITHOUT ROWID;
    CREATE INDEX by_topic ON topics (topic);
    CREATE TRIGGER topics_removed AFTER DELETE ON replies WHEN NOT EXISTS (SELECT 1 FROM replies WHERE url = old.url)
      BEGIN DELETE FROM topics WHERE url = old.url; END;
    """

  let database: Database

  func digests(at url: Data) throws -> Set<Data> {
    Set(try database.rows("SELECT topic FROM topics WHERE url = ?", .blob(url)) { $0.blob(0) ?? Data() })
  }

  /// Whether changes to all of these topics have been reaching the URL's replies.
  func covers(_ topics: Set<String>, at url: Data) throws -> Bool {
    try topics.isEmpty || Self.digests(of: topics).isSubset(of: digests(at: url))
  }

  /// Call it just before a reply is stored. The URL's other replies have not been following a topic that is new.
  func add(_ topics: Set<String>, to earlier: Set<Data>, at url: Data) throws {
    let all = Self.digests(of: topics).union(earlier)
    if all != earlier { try database.run("UPDATE replies SET is_invalid = 1 WHERE url = ?", .blob(url)) }
    for topic in all { try database.run("INSERT OR IGNORE INTO topics VALUES (?, ?)", .blob(url), .blob(topic)) }
  }

  func invalidate(_ topics: Set<String>) throws {
    for topic in Self.digests(of: topics) {
      try database.run(
        "UPDATE replies SET is_invalid = 1 WHERE NOT is_invalid AND url IN (SELECT url FROM topics WHERE topic = ?)",
        .blob(topic))
    }
  }

  private static func digests(of topics: Set<String>) -> Set<Data> {
    // Swift takes both spellings of an accented letter for the same text, and so must the digest.
    Set(topics.map { Data(digestOf: [$0.precomposedStringWithCanonicalMapping]) })
  }
}
