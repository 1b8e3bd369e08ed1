import Foundation

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// The transport for Apple platforms. It also builds on Linux, whose URLSession cannot keep every delivery rule.
public final class URLSessionTransport: Transport {
  private let session: URLSession
  private let delegate: SessionDelegate

  /// Makes a transport from a copy of `configuration` with the cache, cookies and stored credentials turned off.
  public init(
    configuration: URLSessionConfiguration = .ephemeral, configure: (inout TransportOptions) -> Void = { _ in }
  ) {
    var options = TransportOptions()
    configure(&options)
    let own = configuration.copy() as? URLSessionConfiguration ?? .ephemeral
    own.urlCache = nil
    own.requestCachePolicy = .reloadIgnoringLocalCacheData
    own.httpCookieStorage = nil
    own.httpShouldSetCookies = false
    own.urlCredentialStorage = nil
    if !options.proxy.isSystem { own.connectionProxyDictionary = options.proxy.sessionSettings }
    delegate = SessionDelegate(options: options)
    session = URLSession(configuration: own, delegate: delegate, delegateQueue: nil)
  }

  deinit { session.finishTasksAndInvalidate() }

  /// Sends one request.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    var (checked, url) = try context.checkedRequest()
    try delegate.options.checkSupport(for: url.origin)
    let upload = try checked.body.flatMap { $0.data == nil ? try UploadFile($0) : nil }
    if upload != nil {
      checked.body = nil
      checked.headers["Content-Length"] = nil
    }
    var request = try URLRequest(checked)
    request.timeoutInterval = min(context.timeout.seconds, 1e6) + 1
    request.httpShouldHandleCookies = false
    guard !Task.isCancelled else { throw TransportError(.cancelled, stage: .notSent) }
    // The callback API, because the async one can deadlock on cancellation on Linux.
    let task = upload.map { session.uploadTask(with: request, fromFile: $0.url) } ?? session.dataTask(with: request)
    let exchange = SessionExchange(context, maxHeaderBytes: delegate.options.maxHeaderBytes)
    defer { withExtendedLifetime((self, upload)) {} }
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        guard exchange.begin(continuation) else { return task.cancel() }
        delegate.register(exchange, for: task)
        task.resume()
      }
    } onCancel: {
      exchange.cancel()
      task.cancel()
    }
  }
}
