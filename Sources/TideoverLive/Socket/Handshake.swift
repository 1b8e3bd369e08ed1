import Foundation
import Tideover
import TideoverSupport

#if os(Linux)
internal import CCrypto
#endif

/// Checks that a 101 reply really opens the WebSocket that was asked for (RFC 6455, section 4.1).
///
/// URLSession makes the key and checks the server's answer to it by itself. For libcurl that is done here.
final class Handshake: Sendable {
  private let subprotocols: [String]
  /// What the reply's `Sec-WebSocket-Accept` must be. Nil if the transport has made the key.
  private let expectedAnswer: Locked<String?> = Locked(nil)

  init(subprotocols: [String]) { self.subprotocols = subprotocols }

  /// Returns what is wrong with the reply, if anything is.
  func problem(with head: HTTPResponse) -> String? {
    if let chosen = head.headers["Sec-WebSocket-Protocol"], !subprotocols.contains(chosen) {
      return "The server has chosen a subprotocol that was not offered."
    }
    guard let answer = expectedAnswer.current else { return nil }
    guard head.headers["Upgrade"]?.equalsIgnoringCase("websocket") == true,
      HeaderList.items(in: head.headers["Connection"] ?? "").contains(where: { $0.name == "upgrade" })
    else { return "The server has switched to a protocol that is not WebSocket." }
    guard head.headers["Sec-WebSocket-Accept"] == answer else { return "The reply's Sec-WebSocket-Accept is wrong." }
    let hasExtensions = head.headers["Sec-WebSocket-Extensions"]?.isEmpty == false
    return hasExtensions ? "The server has chosen an extension that was not offered." : nil
  }

  #if os(Linux)
  /// The headers that ask for the upgrade, with a new key.
  func makeRequestHeaders() -> HTTPHeaders {
    let key = Data(randomCount: 16).base64EncodedString()
    expectedAnswer.exchange(Self.answer(to: key))
    return ["Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": key]
  }

  static func answer(to key: String) -> String {
    let text = Array((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").utf8)
    var digest = [UInt8](repeating: 0, count: 20)
    tide_sha1(text, text.count, &digest)
    return Data(digest).base64EncodedString()
  }
  #endif
}
