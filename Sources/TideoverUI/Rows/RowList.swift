import Tideover
import TideoverOutbox
import TideoverSupport

/// The rows of a list as a screen shows them: every loaded page, each row once, with any optimistic writes applied.
public struct RowList<Element: Identifiable & Sendable>: RandomAccessCollection, Sendable where Element.ID: Sendable {
  /// A row's identity for a view. It stays the same when the server gives a new row its id, until the app is relaunched.
  public struct RowID: Hashable, Sendable, CustomStringConvertible {
    enum Source: Hashable {
      case server(Element.ID)
      /// It was added on this device.
      case local(Int)
    }

    let source: Source

    /// The server's id, or a name such as `new1`.
    public var description: String {
      switch source {
      case .server(let id): "\(id)"
      case .local(let number): "new\(number)"
      }
    }
  }

  /// One row. The properties of its value can be read directly, as in `row.text`.
  @dynamicMemberLookup
  public struct Row: Identifiable, Sendable {
    /// Its identity for a view.
    public internal(set) var id: RowID
    /// The element to show: the server's version, with the row's optimistic writes applied.
    public internal(set) var value: Element
    /// The worst of its writes' statuses.
    public internal(set) var status: WriteStatus = .saved
    /// Its writes that no read has confirmed yet.
    public var writes: [OptimisticWrite] { history?.value.writes ?? [] }

    /// Nil for a row that no write has touched, which keeps those small.
    var history: Box<RowHistory>?

    /// A property of its value.
    public subscript<Member>(dynamicMember keyPath: KeyPath<Element, Member>) -> Member { value[keyPath: keyPath] }
  }

  /// Whether the server has another page.
  public let hasMore: Bool

  var rows: [Row] = []
  /// The index of each of the server's rows. Only a list that no write has been applied to has these.
  private(set) var indexOfID: [Element.ID: Int] = [:]

  /// Makes a list, as for a preview. Of elements with the same id, the first is kept.
  ///
  /// - Parameters:
  ///   - elements: The rows' values.
  ///   - hasMore: Whether it says that there is another page.
  ///   - statuses: The status of each row that is not `saved`.
  public init(_ elements: [Element], hasMore: Bool = false, statuses: [Element.ID: WriteStatus] = [:]) {
    self.hasMore = hasMore
    rows.reserveCapacity(elements.count)
    indexOfID.reserveCapacity(elements.count)
    for element in elements {
      let id = element.id
      guard indexOfID[id] == nil else { continue }
      indexOfID[id] = rows.count
      rows.append(Row(id: RowID(source: .server(id)), value: element))
    }
    for (id, status) in statuses { if let index = indexOfID[id] { rows[index].status = status } }
  }

  init(rows: [Row], hasMore: Bool) {
    self.rows = rows
    self.hasMore = hasMore
  }

  /// The index of the first row, which is always 0, as in an array.
  public var startIndex: Int { 0 }
  /// The number of rows.
  public var endIndex: Int { rows.count }

  /// The index of the next row.
  public func index(after index: Int) -> Int { index + 1 }

  /// Goes through the rows.
  public func makeIterator() -> IndexingIterator<[Row]> { rows.makeIterator() }

  /// The row at an index.
  public subscript(index: Int) -> Row { rows[index] }
}

extension RowList: ExpressibleByArrayLiteral {
  /// Makes a list of saved rows, so that a view can write `notes.value ?? []`.
  public init(arrayLiteral elements: Element...) { self.init(elements) }
}
