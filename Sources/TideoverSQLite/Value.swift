import Foundation

#if os(Linux)
internal import CSQLite
#else
internal import SQLite3
#endif

/// A statement's parameter. Nil is NULL.
package enum Value {
  case integer(Int?)
  case real(Double?)
  case text(String?)
  case blob(Data?)

  package static func flag(_ value: Bool) -> Value { .integer(value ? 1 : 0) }

  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    // SQLITE_TRANSIENT, a macro that Swift cannot import.
    let copy = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
    switch self {
    case .integer(let value?): return sqlite3_bind_int64(statement, index, Int64(value))
    case .real(let value?): return sqlite3_bind_double(statement, index, value)
    case .text(let value?):
      return sqlite3_bind_text64(statement, index, value, UInt64(value.utf8.count), copy, UInt8(SQLITE_UTF8))
    case .blob(let value?) where value.isEmpty: return sqlite3_bind_zeroblob(statement, index, 0)
    case .blob(let value?):
      return value.withUnsafeBytes { sqlite3_bind_blob64(statement, index, $0.baseAddress, UInt64($0.count), copy) }
    default: return sqlite3_bind_null(statement, index)
    }
  }
}

/// The current row of a statement, valid only inside the call that was given it.
package struct Row {
  let statement: OpaquePointer?

  /// NULL reads as 0.
  package func integer(_ column: Int32) -> Int { Int(clamping: sqlite3_column_int64(statement, column)) }

  package func real(_ column: Int32) -> Double? { isNull(column) ? nil : sqlite3_column_double(statement, column) }

  package func text(_ column: Int32) -> String? { blob(column).map { String(decoding: $0, as: UTF8.self) } }

  package func blob(_ column: Int32) -> Data? {
    guard !isNull(column) else { return nil }
    guard let bytes = sqlite3_column_blob(statement, column) else { return Data() }
    return Data(bytes: bytes, count: Int(sqlite3_column_bytes(statement, column)))
  }

  private func isNull(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_NULL }
}
