/// Keeps a large value out of line, so that copying its holder costs one reference.
@usableFromInline
package final class Box<Value: Sendable>: Sendable {
  @usableFromInline package let value: Value

  @inlinable package init(_ value: Value) { self.value = value }
}
