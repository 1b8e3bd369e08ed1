import Foundation

/// A reply whose body is read piece by piece. A slow reader slows the server down, and dropping it cancels the request.
public struct ResponseStream: AsyncSequence, Sendable {
  /// Reads the pieces. There is one sequence of them, however many iterators are made.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let stream: ResponseStream

    /// The next piece, or nil at the end. It throws ``CommandFailure`` if the body is cut short.
    public mutating func next() async throws -> Data? {
      try await withTaskCancellationHandler { [stream] in
        try await stream.buffer.next()
      } onCancel: { [stream] in
        stream.lifetime.cancel()
      }
    }
  }

  /// The status, headers and final URL, without the body.
  public let head: HTTPResponse

  fileprivate let buffer: StreamBuffer
  fileprivate let lifetime: Registration

  /// The size of the whole body, if the headers give it.
  public var totalBytes: Int? { head.expectedSize }

  /// Makes an iterator.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(stream: self) }
}

extension CommandQueue {
  /// Sends a request, and returns as soon as the head of an accepted reply has come.
  ///
  /// Until then it recovers like any command; after that a failure ends the stream. An open stream holds no slot
  /// and is no activity, and its timeout counts only the server's stalls.
  public func stream(_ http: HTTPRequest, options: CommandOptions = CommandOptions()) async throws -> ResponseStream {
    try Task.checkCancellation()
    let buffer = StreamBuffer()
    var request = Request<Void>(http)
    request.options = options
    request.options.usesEnvelope = false
    request.options.settings[StreamBuffer.self] = buffer
    // A small piece can inflate to any size, which back-pressure could not hold off.
    request.http.headers["Accept-Encoding"] = http.headers["Accept-Encoding"] ?? "identity"
    let handle = submit(request)
    handle.promise.whenResolved { buffer.end($0) }
    let lifetime = Registration { handle.cancel() }
    return try await withTaskCancellationHandler {
      ResponseStream(head: try await buffer.head.value, buffer: buffer, lifetime: lifetime)
    } onCancel: {
      lifetime.cancel()
    }
  }
}
