import Foundation
import Tideover
import TideoverLive

extension Flag {
  static let messageCount: Flag = Flag(name: "--count", value: "N", help: "End after this many events or messages")
  static let idleTimeout: Flag = Flag(
    name: "--idle-timeout", value: "S", help: "Seconds for which a silent connection is trusted (60)")
  static let maxMessage: Flag = Flag(name: "--max-body", value: "BYTES", help: "Limit on one event or message (16 MiB)")

  fileprivate static let live: [Flag] =
    [.header, .user, .messageCount, .idleTimeout] + network.map { $0 == maxBody ? maxMessage : $0 }
}

extension Subcommand {
  static let events: Subcommand = Subcommand(
    name: "events", operands: ["URL"], summary: "Print server-sent events, through any reconnections",
    flags: [.jsonBody] + Flag.live, notes: "With --json it is a POST, which is not sent again once its reply has begun."
  ) { arguments in
    let request = try request(from: arguments)
    let run = try await LiveRun(arguments, to: request)
    let stream = run.client.queue.eventStream(request) { options in
      options.command = run.client.options
      options.idleTimeout = run.idleTimeout ?? options.idleTimeout
      options.maxMessageBytes = run.maxMessageBytes ?? options.maxMessageBytes
    }
    let status = await run.print(stream.makeAsyncIterator(), as: EventLine.init, close: stream.close)
    await run.client.finish()
    return status
  }

  static let socket: Subcommand = Subcommand(
    name: "socket", operands: ["URL"], summary: "Print a WebSocket's messages, and send it each line of the input",
    flags: Flag.live,
    notes: "Lines wait while it is disconnected, and none is sent twice. The server's close 1000 ends it."
  ) { arguments in
    let request = try request(from: try withHTTPURL(arguments))
    // What is typed goes to the server, so a password must not be asked for on the same keyboard.
    let run = try await LiveRun(arguments, to: request, mayAsk: isatty(STDIN_FILENO) != 1)
    let socket = run.client.queue.webSocket(request.url) { options in
      options.command = run.client.options
      options.headers = request.headers
      options.idleTimeout = run.idleTimeout ?? options.idleTimeout
      options.maxMessageBytes = run.maxMessageBytes ?? options.maxMessageBytes
    }
    let input = SocketInput(sendingTo: socket)
    let status = await run.print(socket.makeAsyncIterator(), as: MessageLine.init) { await socket.close() }
    let inputStatus = await input.finish()
    await run.client.finish()
    return max(status, inputStatus)
  }

  private static func withHTTPURL(_ arguments: Arguments) throws -> Arguments {
    var arguments = arguments
    let url = arguments.operands[0]
    let scheme = url.prefix { $0 != ":" }.lowercased()
    guard ["ws", "wss", "http", "https"].contains(scheme) else {
      throw UsageError("The URL must start with ws:// or wss://.")
    }
    if scheme.hasPrefix("ws") { arguments.operands[0] = "http" + url.dropFirst("ws".count) }
    return arguments
  }
}

/// What `events` and `socket` share: their flags, and the printing of updates until the end.
private struct LiveRun {
  let client: Client
  let idleTimeout: Duration?
  let maxMessageBytes: Int?

  private let count: Int?

  init(_ arguments: Arguments, to request: HTTPRequest, mayAsk: Bool = true) async throws {
    count = try arguments.count(.messageCount)
    idleTimeout = try arguments.seconds(.idleTimeout)
    maxMessageBytes = try arguments.count(.maxMessage, atLeast: 0)
    let manner = Client.Manner(stopsOnInterrupt: false, givesUp: request.method.isWrite, mayAsk: mayAsk)
    client = try await Client(arguments, origins: Set([request.origin].compactMap { $0 }), manner: manner)
  }

  func print<Message>(
    _ updates: LiveIterator<Message>, as line: (Message) -> some Encodable, close: @escaping @Sendable () async -> Void
  ) async -> ExitStatus {
    client.onInterrupt { Task { await close() } }
    var updates = updates
    var printed = 0
    do {
      while printed != count, !Console.didLoseOutput, let update = try await updates.next() {
        guard let message = update.message else {
          Console.output(json: ["reconnected": true])
          continue
        }
        Console.output(json: line(message))
        printed += 1
      }
    } catch {
      return error.report()
    }
    await close()
    return .succeeded
  }
}

private struct EventLine: Encodable {
  let event: ServerEvent

  /// By hand, so that a missing id is written as null.
  func encode(to encoder: any Encoder) throws {
    try ["type": event.type, "id": event.id, "data": event.data].encode(to: encoder)
  }
}

private struct MessageLine: Encodable {
  let text: String?
  let base64: String?

  init(_ message: SocketMessage) {
    text = message.text
    base64 = text == nil ? message.data.base64EncodedString() : nil
  }
}
