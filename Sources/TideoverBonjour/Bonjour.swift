import Foundation
import Tideover

/// Finds services on the local network. Everything here throws ``BonjourError``, and carries on if the daemon restarts.
///
/// ```swift
/// for try await changes in Bonjour.browse("_http._tcp") { show(changes.all) }
/// ```
@available(watchOS, unavailable, message: "watchOS keeps Bonjour from apps (TN3135).")
public enum Bonjour {
  /// Whether anything here is waiting for the user to allow the app on the local network: now, and after each change.
  ///
  /// Browsing, watching and advertising go on by themselves once it is allowed. Meanwhile, tell the user why nothing is
  /// found. It is also true while the system's alert is on screen.
  ///
  /// ```swift
  /// for await isWaiting in Bonjour.waitsForPermission { settingsHint.isHidden = !isWaiting }
  /// ```
  public static var waitsForPermission: AsyncStream<Bool> { Daemon.current.isDenied.updates { $0 } }

  /// The services of one type, in settled batches, for as long as the sequence is read.
  public static func browse(_ type: String, in domain: String = "local.") -> AsyncThrowingStream<
    BonjourChanges<BonjourService>, any Error
  > {
    Browser.changes(always: []) {
      let type = try ServiceType(type, isStrict: false)
      return .browse(type: type.text, domain: try type.domain ?? ServiceType.checked(domain: domain))
    } element: { answer in
      if case .service(let service) = answer { service } else { nil }
    }
  }

  /// The domains that can be browsed, which always include `local.`.
  public static func domains() -> AsyncThrowingStream<BonjourChanges<String>, any Error> {
    Browser.changes(always: ["local."]) {
      .domains
    } element: { answer in
      if case .name(let domain) = answer { domain } else { nil }
    }
  }

  /// Finds a service's host, port, addresses and TXT record.
  ///
  /// If the app is denied the local network, it keeps trying, and throws `localNetworkDenied` when its time is up.
  public static func resolve(_ service: BonjourService, timeout: Duration = .seconds(5)) async throws
    -> ResolvedService
  {
    let resolver = Resolver(service, fullName: try service.fullName())
    resolver.begin(timeout: timeout)
    return try await withTaskCancellationHandler {
      try await resolver.result.value
    } onCancel: {
      resolver.cancel()
    }
  }

  /// The service as soon as it resolves, and again whenever it changes.
  public static func watch(_ service: BonjourService) -> AsyncThrowingStream<ResolvedService, any Error> {
    let (stream, continuation) = AsyncThrowingStream.makeStream(
      of: ResolvedService.self, bufferingPolicy: .bufferingNewest(1))
    let task = Task {
      do {
        var last: ResolvedService?
        var hasDaemon = false
        for await _ in ChangeSignals.stream(for: try service.fullName()) {
          do {
            let resolved = try await resolve(service)
            if resolved != last { continuation.yield(resolved) }
            last = resolved
          } catch let error as BonjourError where error.kind == .timeout || error.mayPass {
            if error.kind == .noDaemon, !hasDaemon { throw error }
          }
          hasDaemon = true
        }
      } catch {
        continuation.finish(throwing: error is CancellationError ? nil : error)
      }
    }
    continuation.onTermination = { _ in task.cancel() }
    return stream
  }
}
