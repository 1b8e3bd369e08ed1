#if os(Linux)
import TideoverSupport

/// The Linux transport: libcurl on one thread, with keep-alive, HTTP/2 and verified TLS.
public final class CurlTransport: Transport {
  private let loop: CurlLoop
  private let options: TransportOptions
  /// For the WebSockets, which are not on the loop's thread.
  private let changes: Broadcast<NetworkChange> = Broadcast()

  /// Makes a transport with a connection pool of its own.
  public init(configure: (inout TransportOptions) -> Void = { _ in }) {
    var options = TransportOptions()
    configure(&options)
    self.options = options
    loop = CurlLoop(options: options)
  }

  deinit { loop.stop() }

  /// Sends one request.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    if let client = context.socket { return try await openSocket(context, for: client) }
    let transfer = try CurlTransfer(context, options: options)
    defer { withExtendedLifetime(self) {} }
    await withTaskCancellationHandler {
      await withUnsafeContinuation { loop.start(transfer, waiter: $0) }
    } onCancel: {
      loop.cancel(transfer)
    }
    return try transfer.response()
  }

  /// Retires each connection whose source address is no longer the one for its peer, or all if the device went offline.
  public func networkChanged(_ change: NetworkChange) {
    loop.networkChanged(change)
    changes.send(change)
  }

  private func openSocket(_ context: TransportContext, for client: any SocketClient) async throws -> HTTPResponse {
    let transfer = try SocketTransfer(context, for: client, options: options)
    let watch = changes.observe { transfer.networkChanged($0) }
    defer { watch.cancel() }
    return try await transfer.run()
  }
}
#endif
