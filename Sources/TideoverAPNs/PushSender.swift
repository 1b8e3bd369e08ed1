import Foundation
import Tideover

/// Sends pushes to APNs over HTTP/2. Keep one for the life of the server, so that its connection lasts.
///
/// ```swift
/// let sender = PushSender(key: key, server: .production)
/// try await sender.send(push, to: devices) { result in
///   if result.advice == .dropDevice { await forget(result.device) }
/// }
/// ```
public final class PushSender: Sendable {
  /// Where pushes go.
  public struct Server: Sendable, Hashable {
    fileprivate let url: URL?

    /// For apps from the App Store and TestFlight.
    public static let production: Server = Server(url: URL(string: "https://api.push.apple.com"))
    /// For development builds.
    public static let sandbox: Server = Server(url: URL(string: "https://api.sandbox.push.apple.com"))

    /// Any other server, such as a stand-in or Apple's port 2197.
    public static func custom(_ url: URL) -> Server { Server(url: url) }
  }

  /// What a sender works with.
  public struct Configuration: Sendable {
    /// The center that handles an outage; nil gives the sender one of its own, with no listener.
    public var recovery: RecoveryCenter?
    /// The authority and proxy for the sender's own transport.
    public var transportOptions: TransportOptions = TransportOptions()
    /// What carries pushes in place of that, as in a test.
    public var transport: (any Transport)?
    /// The most pushes in flight at once.
    public var maxConcurrentPushes: Int = 100
    /// The time allowed for each attempt.
    public var timeout: Duration = .seconds(20)
    /// What keeps each exchange with APNs, for export as HAR. Device tokens are hidden.
    public var recorder: TrafficRecorder?
    /// Where to tell of each request, wait and result.
    public var log: TrafficLog?
  }

  private let queue: CommandQueue

  /// Makes a sender that signs in with a provider token.
  public convenience init(key: ProviderKey, server: Server, configure: (inout Configuration) -> Void = { _ in }) {
    self.init(key: key, certificate: nil, server: server, configure: configure)
  }

  /// Makes a sender that signs in with a push certificate.
  public convenience init(
    certificate: ClientCertificate, server: Server, configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(key: nil, certificate: certificate, server: server, configure: configure)
  }

  private init(
    key: ProviderKey?, certificate: ClientCertificate?, server: Server, configure: (inout Configuration) -> Void
  ) {
    var own = Configuration()
    configure(&own)
    if let certificate, let host = server.url.flatMap(Origin.init)?.host {
      own.transportOptions.clientCertificates[host] = certificate
    }
    let recovery = own.recovery ?? RecoveryCenter()
    queue = CommandQueue(baseURL: server.url) { configuration in
      configuration.recovery = recovery
      // APNs ties a connection to one team, so senders share none.
      configuration.transport = own.transport ?? SystemTransport { $0 = own.transportOptions }
      configuration.middleware = key.map { [ProviderTokenMiddleware(key: $0, clock: recovery.clock)] } ?? []
      configuration.maxConcurrentCommands = own.maxConcurrentPushes
      configuration.timeout = own.timeout
      configuration.recorder = own.recorder
      configuration.log = own.log
      configuration.maxBodyBytes = 1 << 20
    }
  }

  /// Sends a push to one device. It throws only for a push that fails ``Push/check()``.
  public func send(_ push: Push, to device: DeviceToken) async throws -> PushResult {
    let handle = queue.submit(PushCommand(template: try push.request(), device: device))
    do { return try await handle.value } catch { return PushResult(device: device, error: error) }
  }

  /// Sends a push to any number of devices, in bounded memory, and reports each as it ends.
  ///
  /// If the task is cancelled or `report` throws, no more devices are taken, and it throws once those already taken
  /// have ended. If APNs cannot be reached for as long as recovery waits, the rest are reported as not sent.
  public func send(
    _ push: Push, to devices: some Sequence<DeviceToken>, isolation: isolated (any Actor)? = #isolation,
    report: (PushResult) async throws -> Void
  ) async throws {
    var iterator = devices.makeIterator()
    try await FanOut(push.request(), on: queue).run(next: { iterator.next() }, report: report)
  }

  /// The same for devices that arrive one by one, as from a database.
  public func send<Devices: AsyncSequence>(
    _ push: Push, to devices: Devices, isolation: isolated (any Actor)? = #isolation,
    report: (PushResult) async throws -> Void
  ) async throws where Devices.Element == DeviceToken {
    // Only `next(isolation:)` could prove that this stays with one task, and that needs iOS 18.
    nonisolated(unsafe) var iterator = devices.makeAsyncIterator()
    try await FanOut(push.request(), on: queue).run(next: { try await iterator.next() }, report: report)
  }
}

/// One push to one device.
struct PushCommand: Command {
  /// Every status is this device's result. So a 429 or a 5xx holds up no other device, and is not retried.
  private static let sharedOptions: CommandOptions = {
    var options = CommandOptions()
    options.acceptedStatuses = Set(100...999)
    return options
  }()

  let template: HTTPRequest
  let device: DeviceToken

  var options: CommandOptions { Self.sharedOptions }

  func makeRequest(using coder: Coder) -> HTTPRequest {
    var request = template
    request.url = "/3/device/" + device.description
    return request
  }

  func decode(_ response: HTTPResponse, using coder: Coder) -> PushResult {
    PushResult(device: device, response: response)
  }
}
