import Foundation
import TideoverSupport

/// Downloads to a file, resuming across failures and relaunches.
///
/// The file is exactly one version of what the server has, and takes its name only when it is whole. Until then it is
/// a hidden file in the same folder, which running the same download again picks up.
///
/// ```swift
/// let handle = queue.submit(Download("/maps/europe", to: file))
/// for await progress in handle.progress { bar.value = progress.fraction }
/// let map = try await handle.value
/// ```
public struct Download: Command {
  /// A finished download.
  public struct Output: Sendable {
    /// Where it is.
    public let file: URL
    /// The last reply, without its body.
    public let response: HTTPResponse
  }

  /// The method, URL and headers. Only a GET resumes.
  public var http: HTTPRequest
  /// Checks the whole file before it takes its name. Throwing makes a payload failure, and removes it.
  public var validate: @Sendable (URL) throws -> Void = { _ in }

  private let destination: Destination
  private var ownOptions: CommandOptions = CommandOptions()

  /// Downloads to `file`, replacing it.
  public init(_ url: String, to file: URL) {
    http = HTTPRequest(.get, url)
    destination = .file(file)
  }

  /// Downloads into `folder` under the name that the server suggests, numbered if that is taken.
  public init(_ url: String, into folder: URL) {
    http = HTTPRequest(.get, url)
    destination = .folder(folder)
  }

  /// How the command is scheduled and recovered. Its timeout counts only stalls.
  public var options: CommandOptions {
    get {
      var options = ownOptions
      options.usesEnvelope = false
      options.settings[DownloadStage.Maker.self] = .init(
        destination: destination, partialURL: partial, validate: validate)
      return options
    }
    set { ownOptions = newValue }
  }

  /// Removes what a cancelled or failed run has left, so that the next starts from the beginning.
  public func discardPartialFile() throws { try PartialFile(partial).remove() }

  /// Builds the request, or throws if the file could never be written.
  public func makeRequest(using coder: Coder) throws -> HTTPRequest {
    try destination.checkWritable()
    var request = http
    request.headers["Range"] = nil
    // Ranges count encoded bytes, so a compressed reply cannot be resumed.
    request.headers["Accept-Encoding"] = "identity"
    return request
  }

  /// Returns the file that the response was saved to.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output {
    guard let file = response.notes[DownloadStage.SavedFile.self]?.url else {
      throw PayloadError("The reply was not saved.")
    }
    return Output(file: file, response: response)
  }

  /// Checks a file that the system has downloaded and moves it to its place. Returns the reply for `decode`.
  ///
  /// `id` keeps it apart from other downloads to the same place, as the lock does for those in the process.
  package func adopt(_ whole: URL, from response: HTTPResponse, id: String) throws -> HTTPResponse {
    let size = try FileSnapshot(whole).size
    // A task that the system has resumed ends with the reply for its last part.
    let range = ContentRange(response.headers["Content-Range"])
    guard response.isEncoded || size == (range == nil ? response.expectedSize : range?.size) ?? size else {
      throw TransportError.damaged("The body was cut short.")
    }
    try destination.checkWritable()
    let partial = partial.deletingPathExtension().appendingPathExtension(id.fingerprint + ".part")
    PartialFile.remove(partial)
    // This is a rename, unless the two are on different volumes.
    do { try FileManager.default.moveItem(at: whole, to: partial) } catch {
      throw FileError("Could not move the download to \(partial.path): \(error.localizedDescription)")
    }
    defer { PartialFile.remove(partial) }
    do { try validate(partial) } catch { throw CommandFailure(.payload, wrapping: error) }
    try File(partial.path, O_RDONLY).sync()
    var saved = response
    saved.notes[DownloadStage.SavedFile.self] = .init(url: try destination.install(partial, from: response))
    File.syncFolder(of: partial)
    return saved
  }

  /// Removes what a run has left, even if that run is still being cancelled.
  package func removePartialFile() { PartialFile.remove(partial) }

  /// The options for a run in which the system writes the file.
  package static func leaveFileToSystem(_ options: inout CommandOptions) {
    options.settings[DownloadStage.Maker.self] = nil
  }

  private var partial: URL { destination.partialFile(for: http.url) }
}
