import TideoverSQLite

extension Database.Format {
  /// The outbox's format. docs/outbox.md explains each column; a change needs a new version and a migration.
  static let outbox: Database.Format = Database.Format(
    applicationID: 0x5464_4F62, version: 1,
    schema: """
      CREATE TABLE entries (
        sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, lane TEXT, account TEXT,
        state TEXT NOT NULL, is_head INTEGER NOT NULL, holds_lane INTEGER NOT NULL, is_repeatable INTEGER NOT NULL,
        created REAL NOT NULL, expires REAL, key TEXT,
        sender TEXT, is_resting INTEGER NOT NULL DEFAULT 0, turn INTEGER NOT NULL DEFAULT 0,
        attempt INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0, sending_since REAL, doubt_since REAL,
        method TEXT NOT NULL, url TEXT NOT NULL, headers TEXT NOT NULL, attachment TEXT, body BLOB, command BLOB NOT NULL,
        failure BLOB, status INTEGER, reply_headers TEXT, reply_body BLOB, output BLOB);
      CREATE INDEX heads ON entries (sender, is_resting, account, kind) WHERE is_head;
      CREATE INDEX lanes ON entries (lane, account) WHERE holds_lane;
      CREATE INDEX expiries ON entries (expires) WHERE expires IS NOT NULL AND state = 'pending';
      """)
}
