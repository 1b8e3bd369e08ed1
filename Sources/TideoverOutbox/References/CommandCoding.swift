import Foundation
import TideoverSupport

/// Turns commands into JSON and back. That is also how their references and files are found, and given their values.
///
/// Task-local values reach them even through a command's own `Codable` code, which a coder's `userInfo` may not.
enum CommandCoding {
  /// What a command holds that its request cannot be built without.
  struct Needs: Sendable {
    var entries: Set<EntryName> = []
    var files: Set<URL> = []
  }

  /// What those have become.
  struct Inputs: Sendable {
    var byEntry: [EntryName: Input] = [:]
    /// The copy of each file, by the original's URL.
    var files: [String: URL] = [:]
  }

  /// Set while a command is encoded, or is decoded to find its references.
  @TaskLocal static var needs: Locked<Needs>?
  /// Set while a command is decoded.
  @TaskLocal static var inputs: Inputs?

  /// Sorted keys make the same command the same bytes, which is how a repeated enqueue is recognised.
  private static let encoder: JSONEncoder = JSONEncoder.sorted()

  private static let decoder: JSONDecoder = JSONDecoder()

  static func encode(_ command: some DurableCommand) throws -> (payload: Data, needs: Needs) {
    let found = Locked(Needs())
    let payload = try $needs.withValue(found) { try encoder.encode(command) }
    return (payload, found.current)
  }

  /// Returns nil if this version of the app cannot decode it.
  static func decode<C: DurableCommand>(_ type: C.Type, from payload: Data, inputs: Inputs? = nil) -> C? {
    $inputs.withValue(inputs) { try? decoder.decode(type, from: payload) }
  }
}
