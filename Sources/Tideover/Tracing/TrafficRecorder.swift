import Foundation
import TideoverSupport

/// Keeps the latest requests and replies of any number of queues, to export as a HAR file that browsers can open.
///
/// ```swift
/// let recorder = TrafficRecorder()
/// let queue = CommandQueue(baseURL: api) { $0.recorder = recorder }
/// try recorder.har().write(to: file)
/// ```
///
/// Each exchange on the wire is one entry, so retries, redirects, refreshes and probes all show. Secrets are hidden before
/// an entry is kept.
public final class TrafficRecorder: Sendable {
  /// What a recorder keeps.
  public struct Configuration: Sendable {
    /// The most memory that entries may take. The oldest make room for new ones.
    public var maxBytes: Int = 8 << 20
    /// The largest body to keep. Of a larger one, only the size is kept.
    public var maxBodyBytes: Int = 64 << 10
    /// More names of headers, form fields and JSON members whose values are hidden, such as `iban`.
    public var secretNames: Set<String> = []
    /// Whether to hide nothing, for debugging on your own device.
    public var showsSecrets: Bool = false
  }

  private struct State {
    /// Entries as JSON, in the order in which they ended.
    var entries: ArraySlice<(started: Date, json: String)> = []
    var byteCount: Int = 0
    var droppedCount: Int = 0
  }

  private let configuration: Configuration
  private let state: Locked<State> = Locked(State())

  /// Makes an empty recorder.
  public init(configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    self.configuration = configuration
  }

  /// The exchanges that have ended, oldest first, as HAR 1.2. One that got no reply has the status 0.
  public func har() -> Data {
    let state = state.current
    let entries = state.entries.sorted { $0.started < $1.started }.map(\.json).joined(separator: ",\n")
    let creator = #"{"name":"Tideover","version":"\#(TideoverVersion.library)"}"#
    let comment = state.droppedCount == 0 ? "" : #""comment":"\#(state.droppedCount) entries did not fit.","#
    return Data((#"{"log":{"version":"1.2","creator":\#(creator),\#(comment)"entries":["# + "\n\(entries)\n]}}\n").utf8)
  }

  /// Removes all that has been recorded, as before you reproduce a problem. Recording goes on.
  public func removeAll() { state.exchange(State()) }

  func record(_ exchange: RecordedExchange) {
    let json = HAREntry.make(exchange, configuration).compactText
    state.withLock { state in
      guard json.utf8.count <= configuration.maxBytes else {
        state.droppedCount += 1
        return
      }
      state.entries.append((exchange.started, json))
      state.byteCount += json.utf8.count
      while state.byteCount > configuration.maxBytes, let oldest = state.entries.first {
        state.byteCount -= oldest.json.utf8.count
        state.droppedCount += 1
        // A slice keeps what it has dropped alive until it next grows.
        state.entries[state.entries.startIndex].json = ""
        state.entries.removeFirst()
      }
    }
  }
}

extension TrafficRecorder: AccountData {
  package func erase(account: String) { removeAll() }
}
