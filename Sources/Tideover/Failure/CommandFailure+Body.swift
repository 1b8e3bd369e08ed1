import Foundation
import TideoverSupport

extension CommandFailure {
  /// The reply's body, decoded as the type that ``Coder/errorBody`` or ``CommandOptions/errorBody`` declares.
  ///
  /// It is nil if no type is declared, or if the body has another shape, as a gateway's error page has.
  ///
  /// ```swift
  /// catch let failure as CommandFailure {
  ///   if let error = failure.errorBody as? APIError { show(error.reason) }
  /// }
  /// ```
  public var errorBody: (any Sendable)? {
    guard layer == .http || layer == .application, let coder = coder?.value, let type = coder.errorBody,
      let response, response.body.count <= ProblemDetails.maxBytes
    else { return nil }
    return try? coder.decodeJSON(type, from: response)
  }

  /// The server's messages about each field of a form that it has refused with a 400 or a 422.
  ///
  /// The usual shapes are understood: those of Rails, Laravel, Django REST framework, FastAPI, ASP.NET, Spring, JSON:API
  /// and RFC 9457. A nested field is named with dots, as in `address.city`. For any other shape, use ``errorBody``.
  ///
  /// ```swift
  /// emailHint = failure.fieldErrors["email"]?.first
  /// ```
  public var fieldErrors: [String: [String]] {
    guard let response, [400, 422].contains(response.status), response.body.count <= ProblemDetails.maxBytes,
      let json = JSONValue(response.utf8Body)
    else { return [:] }
    return FieldErrors(json).messages
  }

  /// Says how the reply's body is decoded. A body that is a `LocalizedError` also gives the failure its message.
  mutating func readBody(with coder: Coder) {
    self.coder = Box(coder)
    if let words = (errorBody as? any LocalizedError)?.errorDescription, !words.isEmpty { message = words.fitToShow }
  }
}
