import Foundation
import TestSupport
import Tideover
import TideoverLive
import TideoverSupport
import TideoverTesting

/// A reader's loop, which notes each message as text and each reconnection as `again`. `Harness.settle` waits for it.
final class Reading: Sendable {
  private let seen: Locked<[String]> = Locked([])
  private let result: Locked<Result<Void, any Error>?> = Locked(nil)
  private let task: Registration

  init(_ stream: EventStream, in recovery: RecoveryCenter) {
    task = Self.read(stream.makeAsyncIterator, recovery, seen, result, \.data)
  }

  init(_ socket: WebSocket, in recovery: RecoveryCenter) {
    task = Self.read(socket.makeAsyncIterator, recovery, seen, result) { $0.text ?? "\($0.data.count) bytes" }
  }

  var lines: [String] { seen.current }
  var hasEnded: Bool { result.current != nil }
  var hasFinished: Bool { (try? result.current?.get()) != nil }
  var error: (any Error)? { if case .failure(let error) = result.current { error } else { nil } }
  var failure: CommandFailure? { error as? CommandFailure }

  func cancel() { task.cancel() }

  private static func read<Message>(
    _ makeIterator: @escaping @Sendable () -> LiveIterator<Message>, _ recovery: RecoveryCenter,
    _ seen: Locked<[String]>,
    _ result: Locked<Result<Void, any Error>?>, _ describe: @escaping @Sendable (Message) -> String
  ) -> Registration {
    let task = recovery.tracker.start {
      let outcome = await Result {
        var updates = makeIterator()
        while let update = try await updates.next() { seen.append(update.message.map(describe) ?? "again") }
      }
      result.exchange(outcome)
    }
    return task.registration
  }
}

/// A harness whose every request becomes a connection to one peer.
struct LiveRig: Sendable {
  let peer: ScriptedPeer = ScriptedPeer()
  let harness: Harness

  init() { harness = Harness { [peer] _ in peer.accept() } }

  var requests: [HTTPRequest] { harness.transport.requests }

  func read(_ stream: EventStream) async -> Reading { await settled(Reading(stream, in: harness.recovery)) }

  func read(_ socket: WebSocket) async -> Reading { await settled(Reading(socket, in: harness.recovery)) }

  func heal() { harness.transport.script { [peer] _ in peer.accept() } }

  /// A queue signed in as `ada` with the token `t0`. Each refresh gives the next token, and `accepts` judges them.
  func makeSignedInQueue(accepts: @escaping @Sendable (_ authorization: String?) -> Bool = { _ in true }) -> (
    queue: CommandQueue, auth: Authenticator
  ) {
    let refreshes = Locked(0)
    harness.transport.script { [peer] request in
      guard request.path != "/token" else {
        return .json(#"{"access_token":"t\#(refreshes.increment())","refresh_token":"r"}"#)
      }
      return accepts(request.headers["Authorization"]) ? peer.accept() : .status(401)
    }
    let store = MemoryCredentialStore(.bearer("t0", refreshToken: "r", account: "ada"))
    let auth = Authenticator(for: Harness.baseURL, store: store) {
      $0.refresh = OAuth2(tokenURL: Harness.baseURL.appendingPathComponent("token")).refresh
    }
    return (harness.makeQueue { $0.authenticator = auth }, auth)
  }

  var refreshCount: Int { requests.count { $0.path == "/token" } }

  private func settled(_ reading: Reading) async -> Reading {
    await harness.settle()
    return reading
  }
}

extension OutgoingMessage {
  /// What its sender has learnt by now: `waiting`, `sent`, `cancelled`, or a failure's delivery.
  func fate(in harness: Harness, confirming: Bool = false) -> Locked<String> {
    let fate = Locked("waiting")
    harness.recovery.tracker.start {
      do {
        if confirming { try await confirm() } else { try await waitUntilSent() }
        fate.exchange(confirming ? "confirmed" : "sent")
      } catch {
        fate.exchange((error as? CommandFailure).map { "\($0.delivery)" } ?? "cancelled")
      }
    }
    return fate
  }
}
