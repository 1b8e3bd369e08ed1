import Foundation

/// Reads certificates in their text form.
package enum PEM {
  /// The DER bytes of each certificate in a file; none if it cannot be read, so that nothing is trusted.
  package static func certificates(in file: URL) -> [Data] {
    let text = String(decoding: (try? Data(contentsOf: file)) ?? Data(), as: UTF8.self)
    return text.components(separatedBy: "-----BEGIN CERTIFICATE-----").dropFirst().compactMap { block in
      Data(base64Encoded: block.prefix { $0 != "-" }.filter { !$0.isWhitespace })
    }
  }
}
