import Foundation
import Tideover
import TideoverSupport

/// A list that the server sends a page at a time: the first page's command, and how to get the next.
///
/// ```swift
/// let notes = Loadable(pages: .linked(Request<[Note]>.get("/notes")), on: queue)
/// ```
///
/// Every page is read with the first one's options, and decoded as it is.
public struct Pages<Element: Identifiable & Sendable>: Sendable where Element.ID: Sendable {
  private let makeReading: @Sendable (CommandQueue) -> Reading
  private let rows: @Sendable (_ output: any Sendable) -> [Element]

  /// Pages that name the next in a `Link` header with `rel="next"`. A reply with none is the last, or the whole list.
  public static func linked(_ first: some Command<[Element]>) -> Pages { linked(first) { $0 } }

  /// Pages with a `Link` header, whose rows are one part of their output.
  ///
  /// A link to another origin is not followed, since the request's headers would go with it. That page fails.
  public static func linked<C: Command>(_ first: C, rows: @escaping @Sendable (C.Output) -> [Element]) -> Pages {
    Pages(first, name: "link", rows: rows) { _, page in
      guard let target = LinkHeader.next(in: page.response.headers.values(for: "Link")) else { return nil }
      let base = page.response.url ?? URL(string: page.firstRequest.url)
      guard let url = URL(string: target, relativeTo: base) else {
        throw PayloadError("The next page's link is no URL.")
      }
      var request = page.firstRequest
      request.url = url.absoluteString
      guard request.origin == page.firstRequest.origin else {
        throw PayloadError("The next page's link leads to another origin.")
      }
      return request.url == base?.absoluteString ? nil : request
    }
  }

  /// Pages whose output holds a cursor, which goes into the next one's query.
  ///
  /// - Parameters:
  ///   - first: The first page's command.
  ///   - parameter: The name of the query parameter, such as `after`.
  ///   - rows: The rows of one page.
  ///   - next: The cursor of the next page. It is nil or empty on the last.
  /// - Returns: The list.
  public static func cursor<C: Command>(
    _ first: C, parameter: String, rows: @escaping @Sendable (C.Output) -> [Element],
    next: @escaping @Sendable (C.Output) -> String?
  ) -> Pages {
    Pages(first, name: "cursor \(parameter)", rows: rows) { output, page in
      next(output).flatMap { $0.isEmpty ? nil : page.firstRequest.setting(parameter, to: $0) }
    }
  }

  /// Pages that are asked for by how many rows came before.
  ///
  /// - Parameters:
  ///   - first: The first page's command, with any limit that the server needs.
  ///   - parameter: The name of the query parameter, such as `offset`.
  ///   - pageSize: How many rows a full page has. One with fewer is the last.
  ///   - rows: The rows of one page.
  /// - Returns: The list.
  public static func offset<C: Command>(
    _ first: C, parameter: String, pageSize: Int, rows: @escaping @Sendable (C.Output) -> [Element]
  ) -> Pages {
    Pages(first, name: "offset \(parameter) \(pageSize)", rows: rows) { output, page in
      rows(output).count < max(pageSize, 1) ? nil : page.firstRequest.setting(parameter, to: "\(page.rowsSoFar)")
    }
  }

  /// Pages of any other kind, such as a search whose cursor is in its body.
  ///
  /// - Parameters:
  ///   - first: The first page's command.
  ///   - rows: The rows of one page.
  ///   - next: Given one page's output, the command whose request asks for the next; nil on the last.
  public init<C: Command>(
    _ first: C, rows: @escaping @Sendable (C.Output) -> [Element], next: @escaping @Sendable (C.Output) throws -> C?
  ) {
    self.init(first, name: "own", rows: rows) { output, page in
      try next(output).map { try page.queue.makeRequest(of: $0) }
    }
  }

  private init<C: Command>(
    _ first: C, name: String, rows: @escaping @Sendable (C.Output) -> [Element],
    next: @escaping @Sendable (C.Output, Reading.PageContext) throws -> HTTPRequest?
  ) {
    let rowsOf: @Sendable (any Sendable) -> [Element] = { ($0 as? Box<C.Output>).map { rows($0.value) } ?? [] }
    let paging = Reading.Paging(name: name, rowCount: { rowsOf($0).count }) { page in
      try (page.output as? Box<C.Output>).flatMap { try next($0.value, page) }
    }
    self.rows = rowsOf
    makeReading = { Reading(first, on: $0, paging: paging) }
  }

  func query(on queue: CommandQueue) -> Query<RowList<Element>> {
    Query(reading: makeReading(queue)) { outputs, hasMore in RowList(outputs.flatMap(rows), hasMore: hasMore) }
  }
}

extension HTTPRequest {
  /// A copy with this query parameter in place of any of the same name.
  fileprivate func setting(_ name: String, to value: String) -> HTTPRequest {
    let parts = url.split(separator: "?", maxSplits: 1)
    let kept = parts.dropFirst().flatMap { $0.split(separator: "&") }.filter { pair in
      pair.prefix { $0 != "=" }.removingPercentEncoding != name
    }
    let url = parts.prefix(1).joined() + (kept.isEmpty ? "" : "?" + kept.joined(separator: "&"))
    return HTTPRequest(method, url, query: [name: value], headers: headers, body: body)
  }
}
