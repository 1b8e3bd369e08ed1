#if os(Linux)
/// One request on its way through libcurl.
///
/// `@unchecked Sendable`: `isCancelled` is guarded by the loop's mailbox lock, and everything else belongs to the
/// loop's thread from when the transfer is posted there until it has ended.
final class CurlTransfer: @unchecked Sendable {
  typealias Waiter = UnsafeContinuation<Void, Never>

  let request: HTTPRequest
  let url: AbsoluteURL
  /// The task that sent it. Nil once it has ended.
  var waiter: Waiter?
  var isCancelled: Bool = false
  /// The libcurl handle, while it carries this transfer.
  var handle: UnsafeMutableRawPointer?

  /// Asks the loop to go on reading after a pause.
  var resume: (@Sendable () -> Void)?
  let sink: (any ResponseSink)?

  private let onUpload: (@Sendable (Int) -> Void)?
  private var upload: BodyReader?
  private var uploadedBytes: Int = 0
  @exclusivity(unchecked) private var reader: ReplyReader
  private var wasSent: Bool = false
  private var error: TransportError?

  init(_ context: TransportContext, options: TransportOptions) throws {
    (request, url) = try context.checkedRequest()
    reader = ReplyReader(
      maxHeaderBytes: options.maxHeaderBytes, maxBodyBytes: context.maxBodyBytes, request: request, sink: context.sink)
    (sink, onUpload) = (context.sink, context.onUpload)
    guard let body = request.body, body.isStreamed else { return }
    do { upload = try BodyReader(body) } catch { throw TransportError.local(error, stage: .notSent) }
  }

  /// Error codes prove nothing: "couldn't connect" can follow an applied write. Only `willSend` does.
  var stage: TransportError.Stage { reader.hasBegun ? .replying : wasSent ? .sent : .notSent }

  var streamsBody: Bool { upload != nil }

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

  /// Returns nil if the body cannot be read.
  func upload(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
    var count = 0
    guard reading({ count = try upload?.read(into: buffer) ?? 0 }) else { return nil }
    uploadedBytes += count
    onUpload?(uploadedBytes)
    return count
  }

  func pauses() -> Bool { reader.usesSink && resume.flatMap { sink?.pauses(until: $0) } == true }

  func readHeader(_ line: UnsafeRawBufferPointer) -> Bool { reading { try reader.readHeader(line) } }

  func readBody(_ bytes: UnsafeRawBufferPointer) -> Bool { reading { try reader.readBody(bytes) } }

  /// Records why the transfer ends. The first reason is the true one; libcurl's own follows from it.
  func abort(_ reason: TransportError) { error = error ?? reason }

  /// Returns false if the sink has failed.
  func flush() -> Bool { reading { try reader.flush() } }

  /// Ends the transfer, and returns the task to wake.
  func end() -> Waiter? {
    _ = flush()
    (handle, resume) = (nil, nil)
    return waiter.take()
  }

  /// For the task that sent it, once it has been woken.
  func response() throws -> HTTPResponse {
    if let error { throw error }
    return try reader.finish()
  }

  private func reading(_ step: () throws -> Void) -> Bool {
    do {
      try step()
      return true
    } catch {
      abort(.local(error, stage: stage))
      return false
    }
  }
}
#endif
