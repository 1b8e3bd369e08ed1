import Foundation
import Tideover
import TideoverSupport

extension Outbox {
  /// Sorted keys make the same command the same bytes, which is how a repeated enqueue is recognised.
  private static let encoder: JSONEncoder = {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    return encoder
  }()

  /// Builds and checks the request, and copies a body that is large or lives in files.
  func prepare(_ item: OutboxItem) async throws -> NewEntry {
    let queue = parts.queue
    let options = item.command.options
    var (entry, needsSignIn): (NewEntry, Bool)
    do { (entry, needsSignIn) = try describe(item, options: options) } catch {
      throw CommandFailure(error is FileError ? .storage : .invalidRequest, wrapping: error)
    }
    if needsSignIn {
      entry.account = try await queue.configuration.authenticator?.account
      guard entry.account != nil else { throw CommandFailure(.signInRequired, detail: "An entry needs an owner.") }
    }
    if let body = entry.request.body, body.isStreamed {
      do { entry.attachment = try await parts.attachments.add(body) } catch { throw parts.store.failure(error) }
      entry.request.body = nil
    }
    return entry
  }

  private func describe(_ item: OutboxItem, options: CommandOptions) throws -> (NewEntry, needsSignIn: Bool) {
    let queue = parts.queue
    let kind = type(of: item.command).kind
    guard parts.kinds[kind] == type(of: item.command) else {
      throw InvalidRequest("\(type(of: item.command)) is not among the outbox's kinds, so it could never be sent.")
    }
    guard !item.id.isEmpty else { throw InvalidRequest("The id is empty.") }
    var request = try item.command.makeRequest(using: queue.configuration.coder)
    let (whole, needsSignIn) = try queue.resolve(request, options: options)
    try Self.checkForSecrets(request)
    if let type = request.body?.contentType, !request.headers.contains("Content-Type") {
      request.headers.add("Content-Type", whole.headers["Content-Type"] ?? type)
    }
    let key = options.idempotency != nil && request.method.isWrite ? RandomID.make() : nil
    let now = queue.recovery.clock.date
    let entry = NewEntry(
      id: item.id, kind: kind, lane: item.lane,
      isRepeatable: options.isRepeatable ?? (request.method.isRepeatable || key != nil), created: now,
      expires: item.lifetime.map { now + $0.seconds }, key: key, request: request,
      payload: try Self.encoder.encode(item.command))
    return (entry, needsSignIn)
  }

  private static func checkForSecrets(_ request: HTTPRequest) throws {
    let header = ["Authorization", "Proxy-Authorization", "Cookie"].first(where: request.headers.contains)
    guard header != nil || request.hasUserInfo else { return }
    throw InvalidRequest(
      "The outbox stores no credentials, so \(header ?? "a URL's password") must come from the queue.")
  }
}
