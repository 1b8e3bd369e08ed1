import Foundation

/// Why a body is not what was expected.
package struct PayloadError: LocalizedError {
  package let errorDescription: String?

  package init(_ reason: String) { errorDescription = reason }
}
