import Foundation
import Tideover
import TideoverOutbox

// usage: NotesClient STORE SERVER COUNT
// An app for DjangoTests to kill. It queues writes for COUNT notes, sends them, and prints each that did not succeed.
// The ids are fixed, so a launch goes on where the last one died.
// Given only a SERVER, it runs the check for ExitTests.

let arguments = CommandLine.arguments
if arguments.count == 2 { try await exitAfterRequest(to: arguments[1]) }
guard arguments.count == 4, let count = Int(arguments[3]) else { exit(2) }
let outbox = try await Outbox(
  at: URL(fileURLWithPath: arguments[1]), queue: CommandQueue(baseURL: URL(string: arguments[2])),
  kinds: [Create.self, Edit.self, Delete.self]
) { $0.sendsAutomatically = false }

for number in 0..<count {
  let lane = "note\(number)"
  let note = try await outbox.add(Create(token: lane, text: "new"), id: "create \(number)", lane: lane)
  let edited = try await outbox.add(Edit(note: note, text: "edited \(number)"), id: "edit \(number)", lane: lane)
  try await outbox.add(
    Create(token: "comment\(number)", text: "hello", note: note), id: "comment \(number)", lane: lane)
  if number.isMultiple(of: 3) { try await outbox.add(Delete(note: edited), id: "delete \(number)", lane: lane) }
}
try await outbox.drain()
for entry in try await outbox.entries(in: [.pending, .failed, .unknown]) {
  print(entry.id, entry.state, entry.failure?.message ?? "")
}
await outbox.close()
