import Foundation

/// What crosses a WebSocket, apart from the pings that a transport answers by itself.
package enum SocketFrame: Sendable, Equatable {
  case text(String)
  case binary(Data)
  /// Only the client sends this. The server's answer is a ``pong(_:)`` with the same number.
  case ping(Int)
  case pong(Int)
  case close(code: Int, reason: String)
}

/// The client's end of one WebSocket connection, as a transport sees it.
///
/// The transport offers the handshake's reply to the context's sink, asks that sink whether to pause, and returns when
/// the connection has ended.
package protocol SocketClient: Sendable {
  var maxMessageBytes: Int { get }

  /// Whether another connection follows this one. What has not left must then be dropped, or it could arrive out of order.
  var isBeingReplaced: Bool { get }

  /// Sets what to call when ``takeFrames()`` may have something new.
  func whenFramesWait(_ wake: @escaping @Sendable () -> Void)

  /// The next frames to send. From here on they may have left.
  func takeFrames() -> [SocketFrame]

  /// All the frames that were taken have been written.
  func framesWritten()

  /// Takes what has arrived. With no frames, it is only a sign that the server is alive.
  func received(_ frames: [SocketFrame])

  #if os(Linux)
  /// For libcurl, which only opens the connection.
  func makeFraming() throws -> any SocketFraming
  #endif
}

#if os(Linux)
/// Turns one connection's bytes into frames and back. It does no I/O, and one thread uses it.
package protocol SocketFraming: AnyObject {
  /// The headers that ask for the upgrade.
  var requestHeaders: HTTPHeaders { get }

  /// How many bytes ``takeOutput()`` would return.
  var outputCount: Int { get }

  /// Adds the frames that these bytes complete. If they break the protocol, it throws after adding those before them.
  func read(_ bytes: UnsafeRawBufferPointer, into frames: inout [SocketFrame]) throws

  func write(_ frame: SocketFrame)

  /// The bytes to send: those of the frames that were written, and the answers to pings and to a close.
  func takeOutput() -> [UInt8]
}
#endif
