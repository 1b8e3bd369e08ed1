import Foundation
import Tideover
import TideoverTesting

/// The bank's server and the network on the way to it, with switches for trouble.
public final class World: Transport {
  /// What is wrong at the moment.
  public struct Trouble: Sendable {
    /// The device has no network.
    public var isOffline: Bool = false
    /// The server answers 503.
    public var isServerBroken: Bool = false
    /// The access token no longer works.
    public var isTokenExpired: Bool = false
    /// Neither does the refresh token.
    public var isSessionEnded: Bool = false
    /// The next transfer is applied, and its reply is lost.
    public var losesReply: Bool = false
  }

  /// The bank's address. Loopback is never offline, so the app is given a name, which this transport maps to it.
  public let api: URL = URL(string: "http://bank.example") ?? URL(fileURLWithPath: "/")
  /// The device's network monitor.
  public let network: FakeConnectivity = FakeConnectivity()

  private let bank: Bank
  private let server: LoopbackServer
  private let transport: SystemTransport = SystemTransport()

  /// Starts the server.
  public init() throws {
    let bank = Bank()
    self.bank = bank
    server = try LoopbackServer { bank.reply(to: $0) }
  }

  /// The switches.
  public var trouble: Trouble { bank.change { $0 } }

  /// Flips a switch.
  public func toggle(_ flag: WritableKeyPath<Trouble, Bool>) {
    bank.change { $0[keyPath: flag].toggle() }
    if flag == \.isOffline { network.status = trouble.isOffline ? .offline : NetworkStatus(interface: .wifi) }
  }

  /// Carries a request to the server, unless the network is cut.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    guard !trouble.isOffline else { throw TransportError.offline }
    var context = context
    context.request.url = server.url.absoluteString + context.request.path
    return try await transport.send(context)
  }
}
