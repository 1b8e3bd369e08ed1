extension Task<Void, Never> {
  /// A detached task that runs on this thread until it first waits, where the runtime can do that.
  static func startingHere(_ body: @escaping @Sendable () async -> Void) -> Task {
    #if os(Linux) && compiler(>=6.3)
    return immediateDetached(operation: body)
    #else
    return detached(operation: body)
    #endif
  }
}
