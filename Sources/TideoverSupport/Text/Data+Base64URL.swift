import Foundation

extension Data {
  /// The bytes in the form of Base64 that can stand in a URL, with no padding, as JSON Web Tokens and PKCE use it.
  package var base64URL: String {
    String(base64EncodedString().compactMap { $0 == "=" ? nil : $0 == "+" ? "-" : $0 == "/" ? "_" : $0 })
  }
}
