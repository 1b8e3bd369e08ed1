#if os(Linux)
/// One request on its way through libcurl.
///
/// `@unchecked Sendable`: `isCancelled` is guarded by the loop's mailbox lock, and everything else belongs to the
/// loop's thread once the transfer has been posted there.
final class CurlTransfer: @unchecked Sendable {
  let request: HTTPRequest
  let url: AbsoluteURL
  var continuation: CheckedContinuation<HTTPResponse, any Error>?
  var isCancelled: Bool = false
  /// The libcurl handle, while it carries this transfer.
  var handle: UnsafeMutableRawPointer?

  private var reader: ReplyReader
  private var wasSent: Bool = false
  private var error: TransportError?

  init(_ context: TransportContext, options: TransportOptions) throws {
    (request, url) = try context.checkedRequest()
    reader = ReplyReader(
      maxHeaderBytes: options.maxHeaderBytes, maxBodyBytes: context.maxBodyBytes, request: request)
  }

  /// Error codes prove nothing: "couldn't connect" can follow an applied write. Only `willSend` does.
  var stage: TransportError.Stage { reader.hasBegun ? .replying : wasSent ? .sent : .notSent }

  var hasWholeReply: Bool { reader.isProvablyWhole }

  /// Called before each send. When a reused connection dies, libcurl sends again, whatever the method; this refuses.
  func willSend() -> Bool {
    if wasSent {
      abort(TransportError(.connectionLost, stage: stage, detail: "The connection closed before any reply."))
      return false
    }
    wasSent = true
    return true
  }

  func readHeader(_ line: UnsafeRawBufferPointer) -> Bool { reading { try reader.readHeader(line) } }

  func readBody(_ bytes: UnsafeRawBufferPointer) -> Bool { reading { try reader.readBody(bytes) } }

  /// Records why the transfer ends. The first reason is the true one; libcurl's own follows from it.
  func abort(_ reason: TransportError) { error = error ?? reason }

  func complete() {
    if let error { finish(.failure(error)) } else { finish(Result { try reader.finish() }) }
  }

  func finish(_ result: Result<HTTPResponse, any Error>) {
    handle = nil
    continuation?.resume(with: result)
    continuation = nil
  }

  private func reading(_ step: () throws -> Void) -> Bool {
    do {
      try step()
      return true
    } catch {
      abort(error as? TransportError ?? .damaged("\(error)"))
      return false
    }
  }
}
#endif
