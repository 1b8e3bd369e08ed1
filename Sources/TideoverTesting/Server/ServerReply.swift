import Foundation
import Tideover
import TideoverSupport

/// What a ``LoopbackServer`` does after it has read a request.
public struct ServerReply: Sendable {
  /// Writes to the client, and returns whether to keep the connection.
  let perform: @Sendable (ServerConnection, HTTPRequest) -> Bool

  /// Sends a whole response.
  public static func respond(_ response: HTTPResponse) -> ServerReply {
    ServerReply { connection, request in
      connection.write(response.head + (request.method == .head ? Data() : response.body))
        && response.headers["Connection"] != "close"
    }
  }

  /// Closes the connection with no reply. A handler that applies a write and then returns this has lost the reply.
  public static let drop: ServerReply = ServerReply { _, _ in false }

  /// Says nothing until the client gives up or the server stops.
  public static let stall: ServerReply = ServerReply { connection, _ in
    connection.waitForClose()
    return false
  }

  /// Sends the head and the first `bodyBytes` of the body, then closes the connection.
  public static func cut(_ response: HTTPResponse, after bodyBytes: Int) -> ServerReply {
    raw(response.head + response.body.prefix(max(bodyBytes, 0)))
  }

  /// Sends exactly these bytes, then closes the connection.
  public static func raw(_ bytes: Data) -> ServerReply { pieces([bytes]) }

  /// Sends each piece with a pause after it, until they run out or the client leaves, then closes the connection.
  public static func pieces(_ pieces: some Sequence<Data> & Sendable, pause: Duration = .zero) -> ServerReply {
    ServerReply { connection, _ in
      for piece in pieces {
        guard connection.write(piece) else { break }
        if pause > .zero { Thread.sleep(forTimeInterval: pause.seconds) }
      }
      return false
    }
  }
}

extension HTTPResponse {
  fileprivate var head: Data {
    var headers = headers
    if status != 204, status != 304 { headers["Content-Length"] = headers["Content-Length"] ?? "\(body.count)" }
    let lines = headers.fields.map { "\($0.name): \($0.value)\r\n" }
    return Data("HTTP/1.1 \(status) Status\r\n\(lines.joined())\r\n".utf8)
  }
}
