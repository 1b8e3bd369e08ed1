import Foundation
import Tideover
import TideoverSupport

/// Offers a service on the local network until it is stopped or released. It comes back if the daemon restarts.
@available(watchOS, unavailable, message: "watchOS keeps Bonjour from apps (TN3135).")
public final class Advertisement: Sendable {
  private let advertiser: Advertiser

  /// Starts advertising, and returns once a name is established. It throws ``BonjourError``.
  ///
  /// If the app is denied the local network, it keeps trying for 30 s, since the user may not have answered yet.
  public init(name: String, type: String, port: Int, txt: TXTRecord = [:]) async throws {
    let type = try ServiceType(type, isStrict: true)
    guard let number = UInt16(exactly: port), number > 0 else {
      throw BonjourError(.invalidInput, "The port \(port) is not a number from 1 to 65535.")
    }
    let advertiser = Advertiser(
      Offer(
        name: try ServiceType.checked(name: name.precomposedStringWithCanonicalMapping), type: type.text,
        domain: type.domain, port: number, txt: try txt.encoded()))
    self.advertiser = advertiser
    DaemonOperation.queue.async { advertiser.start() }
    try await advertiser.established.valueUnlessCancelled()
  }

  deinit { DaemonOperation.queue.async { [advertiser] in advertiser.stop() } }

  /// The name in use, which differs from the one asked for after a conflict. Keep it for the next launch.
  public var name: String { advertiser.name.value }

  /// The name now and after each rename. It ends when the advertising does.
  public var names: AsyncStream<String> { advertiser.name.updates { $0 } }

  /// Why the advertising ended by itself. A loss of local network access does not end it: see
  /// ``Bonjour/waitsForPermission``.
  public var failure: BonjourError? { advertiser.failure.current }

  /// Replaces the TXT record.
  public func update(_ txt: TXTRecord) async throws {
    let data = try txt.encoded()
    try await onBlockingThread(DaemonOperation.queue) { [advertiser] in try advertiser.update(txt: data) }
  }

  /// Withdraws the service.
  public func stop() async {
    try? await onBlockingThread(DaemonOperation.queue) { [advertiser] in advertiser.stop() }
  }
}
