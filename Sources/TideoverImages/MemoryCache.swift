/// Thumbnails up to a number of decoded bytes. The least recently used go first, and every step is O(1).
struct MemoryCache {
  /// Owned by `nodes` alone, so that a long list is not released recursively.
  private final class Node {
    let request: ImageRequest
    let thumbnail: Thumbnail
    unowned var older: Node?
    unowned var newer: Node?

    init(_ request: ImageRequest, _ thumbnail: Thumbnail) {
      self.request = request
      self.thumbnail = thumbnail
    }
  }

  let limit: Int
  private(set) var byteCount: Int = 0

  private var nodes: [ImageRequest: Node] = [:]
  private var oldest: Node?
  private var newest: Node?

  init(limit: Int) { self.limit = limit }

  mutating func thumbnail(for request: ImageRequest) -> Thumbnail? {
    guard let node = nodes[request] else { return nil }
    unlink(node)
    link(node)
    return node.thumbnail
  }

  mutating func insert(_ thumbnail: Thumbnail, for request: ImageRequest) {
    if let old = nodes[request] { remove(old) }
    guard thumbnail.byteCount <= limit else { return }
    while byteCount + thumbnail.byteCount > limit, let oldest { remove(oldest) }
    let node = Node(request, thumbnail)
    nodes[request] = node
    byteCount += thumbnail.byteCount
    link(node)
  }

  private mutating func remove(_ node: Node) {
    unlink(node)
    nodes[node.request] = nil
    byteCount -= node.thumbnail.byteCount
  }

  private mutating func link(_ node: Node) {
    node.older = newest
    node.newer = nil
    newest?.newer = node
    newest = node
    oldest = oldest ?? node
  }

  private mutating func unlink(_ node: Node) {
    if let older = node.older { older.newer = node.newer } else { oldest = node.newer }
    if let newer = node.newer { newer.older = node.older } else { newest = node.older }
  }
}
