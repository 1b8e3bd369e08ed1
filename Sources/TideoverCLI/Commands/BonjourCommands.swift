import Foundation
import TideoverBonjour

extension Flag {
  static let duration: Flag = Flag(name: "--for", value: "S", help: "Stop after this many seconds")
  static let txt: Flag = Flag(name: "--txt", value: "K=V", repeats: true, help: "A TXT entry; K alone has no value")
}

extension Subcommand {
  static let browse: Subcommand = Subcommand(
    name: "browse", operands: ["TYPE"], summary: "Print the services of a type, such as _http._tcp, as they change",
    flags: [.jsonOutput, .duration]
  ) { arguments in
    let limit = try arguments.seconds(.duration)
    return try await untilInterrupted(after: limit) {
      var watches: [BonjourService: Task<ResolvedService?, Never>] = [:]
      defer { for watch in watches.values { watch.cancel() } }
      @Sendable func print(_ event: String, _ service: ResolvedService) {
        let line = ServiceLine(event: event, service)
        if arguments.has(.jsonOutput) { Console.output(json: line) } else { Console.output(line.text) }
        if Console.didLoseOutput { kill(getpid(), SIGTERM) }
      }
      for try await changes in Bonjour.browse(arguments.operands[0]) {
        for watch in changes.removed.compactMap({ watches.removeValue(forKey: $0) }) {
          watch.cancel()
          if let last = await watch.value { print("removed", last) }
        }
        for service in changes.added {
          watches[service] = Task {
            var last: ResolvedService?
            do {
              for try await resolved in Bonjour.watch(service) {
                print(last == nil ? "added" : "changed", resolved)
                last = resolved
              }
            } catch {
              Console.note("tide: \(service.name.debugDescription): \(error)")
            }
            return last
          }
        }
      }
    }
  }

  static let advertise: Subcommand = Subcommand(
    name: "advertise", operands: ["NAME", "TYPE", "PORT"], summary: "Offer a service until interrupted", flags: [.txt]
  ) { arguments in
    let name = arguments.operands[0]
    let type = arguments.operands[1]
    guard let port = Int(arguments.operands[2]) else {
      throw UsageError("the port \(arguments.operands[2].debugDescription) is not a number from 1 to 65535")
    }
    var txt = TXTRecord()
    for pair in arguments.all(.txt) {
      let parts = pair.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(
        String.init)
      guard txt[parts[0]] == nil else { throw UsageError("--txt: the key \(parts[0].debugDescription) is given twice") }
      txt.set(parts[0], parts.dropFirst().first)
    }
    return try await untilInterrupted(after: nil) { [txt] in
      let advertisement = try await Advertisement(name: name, type: type, port: port, txt: txt)
      for await chosen in advertisement.names {
        if chosen != name {
          Console.note("tide: The name is taken, so the service is renamed \(chosen.debugDescription).")
        }
        Console.output(chosen)
      }
      await advertisement.stop()
      if let failure = advertisement.failure { throw failure }
    }
  }

  private static func untilInterrupted(after limit: Duration?, _ body: @escaping @Sendable () async throws -> Void)
    async throws -> ExitStatus
  {
    let task = Task(operation: body)
    let hint = Task {
      for await isWaiting in Bonjour.waitsForPermission where isWaiting {
        Console.note("tide: Waiting for access to the local network. It can be turned on in Settings.")
      }
    }
    defer { hint.cancel() }
    let interrupts = Interrupts { task.cancel() }
    let timer = limit.map { limit in task.cancel(after: limit) }
    defer { withExtendedLifetime(interrupts) { timer?.cancel() } }
    do { try await task.value } catch let error as BonjourError where error.kind == .invalidInput {
      throw UsageError(error.description)
    } catch is CancellationError {}
    return .succeeded
  }
}

private struct ServiceLine: Encodable {
  let event: String
  let name: String
  let host: String
  let port: Int
  let addresses: [String]
  let txt: [String: String?]

  init(event: String, _ resolved: ResolvedService) {
    self.event = event
    name = resolved.service.name
    host = resolved.host
    port = resolved.port
    addresses = resolved.addresses
    txt = Dictionary(resolved.txt.entries.map { ($0.key, $0.text) }) { first, _ in first }
  }

  /// Names and values come from the network, so they are quoted and cannot drive a terminal.
  var text: String {
    guard event != "removed" else { return "removed \(name.debugDescription)" }
    let entries = txt.map { ($0 + ($1.map { "=" + $0 } ?? "")).debugDescription }.sorted()
    return ([event, name.debugDescription, "\(host):\(port)"] + addresses + entries).joined(separator: " ")
  }
}
