import TideoverSupport

/// Keeps the file that a command's body was assembled into, so that all its attempts share one copy.
final class UploadFileCache: Sendable {
  private let latest: Locked<(body: HTTPBody, file: UploadFile)?> = Locked(nil)

  /// The body as one file. It is assembled unless it is the same as last time, which a middleware can prevent.
  func file(for body: HTTPBody, supervisor: (any RequestSupervisor)?) async throws -> UploadFile {
    if let known = latest.current, known.body == body { return known.file }
    // The time that a copy takes says nothing about the server.
    supervisor?.stopTimeout()
    defer { supervisor?.restartTimeout() }
    let isCancelled = Locked(false)
    let file = try await withTaskCancellationHandler {
      try await onBlockingThread { try UploadFile(assembling: body) { isCancelled.current } }
    } onCancel: {
      isCancelled.exchange(true)
    }
    latest.exchange((body, file))
    do { try supervisor?.confirmDeparture() } catch { throw TransportError.departureRefused(error) }
    return file
  }
}

extension TransportContext {
  /// The file for URLSession to upload, or nil if the body is all in memory.
  func uploadFile(for body: HTTPBody) async throws -> UploadFile? {
    if let plain = body.plainFile { return try UploadFile(plain) }
    guard body.hasFile else { return nil }
    return try await (uploadFiles ?? UploadFileCache()).file(for: body, supervisor: supervisor)
  }
}
