extension CommandFailure {
  /// Makes a failure that has no reply, for a test or a preview.
  ///
  /// ```swift
  /// let offline = CommandFailure(kind: .noNetwork)
  /// let inDoubt = CommandFailure(kind: .timeout, delivery: .unknown, isWrite: true)
  /// ```
  ///
  /// - Parameters:
  ///   - kind: What went wrong.
  ///   - message: The sentence for the user. By default it is the usual one for the kind.
  ///   - delivery: Whether the request took effect.
  ///   - isWrite: Whether the command was a write.
  public init(kind: Kind, message: String? = nil, delivery: Delivery = .notSent, isWrite: Bool = false) {
    self.init(kind, message: message)
    self.delivery = delivery
    self.isWrite = isWrite
  }

  /// Makes the failure that a queue would report for a reply with an error status, for a test or a preview.
  ///
  /// - Parameters:
  ///   - response: The reply. The message, ``fieldErrors`` and ``errorBody`` are read from it.
  ///   - coder: The coder of the queue, which declares the envelope and the type of an error's body.
  ///   - isWrite: Whether the command was a write.
  public init(response: HTTPResponse, coder: Coder = Coder(), isWrite: Bool = false) {
    self.init(status: response, error: coder.applicationError(in: response))
    self.response = response
    self.isWrite = isWrite
    delivery = (400...499).contains(response.status) ? .refused : .unknown
    attempts = 1
    readBody(with: coder)
  }
}
