import Foundation
import Tideover
import TideoverSQLite

/// What is large about each entry: its command, its request, and the names of its files.
struct ContentTable {
  let database: Database

  func insert(_ entry: NewEntry, sequence: Int) throws {
    let request = entry.request
    let attachment = request?.attachment
    try database.run(
      """
      INSERT INTO content (sequence, method, url, headers, attachment, attachment_size, body, command)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?)
      """, .integer(sequence), .text(request?.method), .text(request?.url), .text(request?.headerLines),
      .text(attachment?.name), .integer(attachment?.size), .blob(request?.body), .blob(entry.payload))
    for (original, copy) in entry.files {
      try database.run(
        "INSERT INTO file (entry, original, attachment, size) VALUES (?, ?, ?, ?)", .text(entry.id), .text(original),
        .text(copy.name), .integer(copy.size))
    }
  }

  func setRequest(_ request: StoredRequest, sequence: Int) throws {
    try database.run(
      "UPDATE content SET method = ?, url = ?, headers = ?, attachment = ?, attachment_size = ?, body = ? WHERE sequence = ?",
      .text(request.method), .text(request.url), .text(request.headerLines),
      .text(request.attachment?.name), .integer(request.attachment?.size), .blob(request.body),
      .integer(sequence))
  }

  /// The request is nil until it has been built.
  func content(sequence: Int) throws -> (request: StoredRequest?, payload: Data) {
    try database.rows(
      "SELECT method, url, headers, attachment, attachment_size, body, command FROM content WHERE sequence = ?",
      .integer(sequence)
    ) { (Self.request($0), $0.blob(6) ?? Data()) }.first ?? (nil, Data())
  }

  /// The copies of a dependant's files, by the original's URL.
  func files(of id: String) throws -> [String: Attachment] {
    let files = try database.rows("SELECT original, attachment, size FROM file WHERE entry = ?", .text(id)) {
      ($0.text(0) ?? "", Attachment(name: $0.text(1) ?? "", size: $0.integer(2)))
    }
    return Dictionary(files) { first, _ in first }
  }

  func move(from old: Int, to new: Int) throws {
    try database.run("UPDATE content SET sequence = ? WHERE sequence = ?", .integer(new), .integer(old))
  }

  /// Lets go of the file that holds a request's body, and returns its name.
  func dropAttachment(of id: String) throws -> [String] {
    let names = try database.rows(
      "SELECT attachment FROM entry CROSS JOIN content USING (sequence) WHERE id = ?", .text(id)
    ) { $0.text(0) }
    try database.run(
      "UPDATE content SET attachment = NULL, attachment_size = NULL WHERE sequence = (SELECT sequence FROM entry WHERE id = ?)",
      .text(id))
    return names.compactMap { $0 }
  }

  /// Returns the names of the entry's attachments.
  func remove(_ id: String, sequence: Int) throws -> [String] {
    let body = try database.rows("DELETE FROM content WHERE sequence = ? RETURNING attachment", .integer(sequence)) {
      $0.text(0)
    }
    let files = try database.rows("DELETE FROM file WHERE entry = ? RETURNING attachment", .text(id)) { $0.text(0) }
    return (body + files).compactMap { $0 }
  }

  /// The names of all attachments that some entry has.
  func attachments() throws -> Set<String> {
    Set(
      try database.rows(
        "SELECT attachment FROM content WHERE attachment IS NOT NULL UNION ALL SELECT attachment FROM file"
      ) {
        $0.text(0) ?? ""
      })
  }

  private static func request(_ row: Row) -> StoredRequest? {
    guard let method = row.text(0) else { return nil }
    // Version 1 recorded no size, and the migration could not measure a file that it could not reach.
    let size = row.real(4) == nil ? nil : row.integer(4)
    return StoredRequest(
      method: method, url: row.text(1) ?? "", headerLines: row.text(2) ?? "", body: row.blob(5),
      attachment: row.text(3).map { Attachment(name: $0, size: size) })
  }
}
