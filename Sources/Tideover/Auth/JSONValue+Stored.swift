import Foundation
import TideoverSupport

extension JSONValue {
  /// The members of stored credentials or cookies, or nil if they are no JSON object. Throws for a newer format.
  static func members(ofVersionOne data: Data, place: String) throws -> [String: JSONValue]? {
    let members = JSONValue(HTTPResponse(status: 200, body: data).utf8Body)?.members
    guard members?["format_version"] ?? .number(1) == .number(1) else {
      throw FileError("\(place) was written by a newer version, and is left as it is.")
    }
    return members
  }
}
