/// Keeps a large value out of line, so that copying its holder costs one reference.
final class Box<Value: Sendable>: Sendable {
  let value: Value

  init(_ value: Value) { self.value = value }
}
