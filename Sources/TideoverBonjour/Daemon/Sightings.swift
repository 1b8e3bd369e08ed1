/// What the daemon has reported and not taken back. It reports once for each interface and protocol.
struct Sightings<Element: Hashable> {
  private var counts: [Element: (count: Int, order: Int)] = [:]
  private var lastOrder: Int = 0

  /// Each element once, in the order of first sight.
  var elements: [Element] { counts.sorted { $0.value.order < $1.value.order }.map(\.key) }

  /// With `goesFirst`, a new element counts as seen before all the others.
  mutating func note(_ element: Element, isAdded: Bool, goesFirst: Bool = false) {
    lastOrder += 1
    var entry = counts[element] ?? (0, goesFirst ? -lastOrder : lastOrder)
    entry.count += isAdded ? 1 : -1
    counts[element] = entry.count > 0 ? entry : nil
  }
}
