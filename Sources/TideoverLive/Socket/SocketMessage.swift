import Foundation
import Tideover

/// One whole WebSocket message. RFC 6455 has only these two kinds. A string literal makes a text message.
public enum SocketMessage: Sendable, Hashable, ExpressibleByStringInterpolation {
  /// A message of text, such as JSON. It is sent as UTF-8.
  case text(String)
  /// A message of any bytes, which arrive exactly as they were sent.
  case binary(Data)

  /// Makes a text message.
  public init(stringLiteral text: String) { self = .text(text) }

  /// The text, or nil if the message is binary.
  public var text: String? { if case .text(let text) = self { text } else { nil } }

  /// The message's bytes, which for text are UTF-8.
  public var data: Data {
    switch self {
    case .text(let text): Data(text.utf8)
    case .binary(let data): data
    }
  }
}

extension SocketMessage {
  /// Returns nil for a control frame.
  init?(_ frame: SocketFrame) {
    switch frame {
    case .text(let text): self = .text(text)
    case .binary(let data): self = .binary(data)
    case .ping, .pong, .close: return nil
    }
  }

  /// A text message that holds `value` as JSON.
  init(json value: some Encodable, coder: Coder) throws {
    do { self = .text(String(decoding: try coder.encoder.encode(value), as: UTF8.self)) } catch {
      throw CommandFailure(.invalidRequest, wrapping: error).ofWrite(.notSent)
    }
  }

  var frame: SocketFrame { text.map(SocketFrame.text) ?? .binary(data) }

  var byteCount: Int { text?.utf8.count ?? data.count }
}
