import Foundation
import TestSupport
import TideoverSignIn
import TideoverSupport

/// A browser whose user answers at once.
final class FakeBrowser: SignInBrowser {
  /// Makes the redirect's query from the request's `state`.
  let answer: Locked<@Sendable (String) throws -> String> = Locked { "code=c%2B1&state=\($0)" }
  /// The query of each page that was opened.
  let visits: Locked<[[String: String]]> = Locked([])

  func authorize(_ request: AuthorizationRequest) throws -> AuthorizationRedirect {
    let redirectURI = try URL.parsing("app:/back")
    let query = request.url(redirectURI: redirectURI).query?.formFields ?? [:]
    visits.append(query)
    let url = try URL.parsing("app:/back?" + answer.current(query["state"] ?? ""))
    return AuthorizationRedirect(to: url, redirectURI: redirectURI)
  }
}

extension URL {
  static func parsing(_ text: String) throws -> URL {
    guard let url = URL(string: text) else { throw TestFailure("not a URL: \(text)") }
    return url
  }
}

extension String {
  var formFields: [String: String] {
    let items = URLComponents(string: "?" + self)?.queryItems ?? []
    return Dictionary(items.map { ($0.name, $0.value ?? "") }) { first, _ in first }
  }
}
