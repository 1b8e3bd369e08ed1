/// Keeps a large value out of line, so that copying its holder costs one reference.
///
/// Without boxes, a small request takes about 6% more CPU time.
@usableFromInline
package final class Box<Value: Sendable>: Sendable {
  @usableFromInline package let value: Value

  @inlinable package init(_ value: Value) { self.value = value }
}
