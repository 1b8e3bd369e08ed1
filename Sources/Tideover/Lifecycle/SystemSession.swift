import Foundation

/// The system's side of a ``BackgroundSession``. It calls no event from inside one of these.
package protocol SystemSession: Sendable {
  /// The tasks that have not ended, by name, with how far each has come.
  func runningTasks() async -> [String: TransferProgress]

  func start(_ task: SystemTask) throws

  func cancel(_ name: String)
}

/// One request for the system to carry. It follows redirects and repeats the request as it sees fit.
package struct SystemTask: Sendable {
  package enum Content: Sendable {
    /// The body is this file, which must stay until the task has ended.
    case upload(URL)
    case download
    /// The request is ignored, since the system's opaque data holds the one that it first had.
    case resumedDownload(Data)
  }

  package let name: String
  /// The request, without its body, and the networks that it may use.
  package let context: TransportContext
  package let content: Content

  package init(name: String, context: TransportContext, content: Content) {
    var context = context
    context.request.body = nil
    context.request.headers["Content-Length"] = nil
    self.name = name
    self.context = context
    self.content = content
  }
}

/// How a task has ended.
package enum SystemTaskResult: Sendable {
  /// A download's body is not in it, but in the file that came before.
  case reply(HTTPResponse)
  case failure(TransportError, resumeData: Data?)
}

/// What a session reports, one at a time. An event can come twice, late, or about a task that nobody knows.
package protocol SystemSessionEvents: AnyObject, Sendable {
  func task(_ name: String, progressed progress: TransferProgress)

  /// The system removes the file as soon as this returns.
  func task(_ name: String, downloaded file: URL)

  func task(_ name: String, ended result: SystemTaskResult)

  /// All that the app was woken for has been reported.
  func deliveredAllEvents()
}
