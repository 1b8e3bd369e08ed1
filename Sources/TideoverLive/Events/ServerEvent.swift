/// One event from an ``EventStream``: the fields that the server sent up to a blank line.
public struct ServerEvent: Sendable, Hashable {
  /// The name in its `event` field, or `message` if it has none.
  public var type: String
  /// The last id that the stream had named by then, or nil if there is none.
  ///
  /// Store it once the event is dealt with, and pass it as ``EventStream/Options/lastEventID`` in the next launch.
  public var id: String?
  /// Its `data` lines, joined by line feeds.
  public var data: String

  /// Makes an event, as for a test or a preview.
  public init(type: String = "message", id: String? = nil, data: String) {
    self.type = type
    self.id = id
    self.data = data
  }
}
