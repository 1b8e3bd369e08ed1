import Foundation

/// Why a request cannot be sent. The reason never quotes a header's value or a URL's query.
package struct InvalidRequest: LocalizedError, CustomStringConvertible {
  package let description: String

  package init(_ reason: String) { description = reason }

  package var errorDescription: String? { description }
}
