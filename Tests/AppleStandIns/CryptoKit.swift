// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import Foundation

public struct SHA256Digest: Sequence {
  public func makeIterator() -> IndexingIterator<[UInt8]> { fatalError() }
}

public struct SHA256 {
  public static func hash<D: DataProtocol>(data: D) -> SHA256Digest { fatalError() }
}

public enum P256 {
  public enum Signing {
    public struct ECDSASignature {
      public var rawRepresentation: Data
    }

    public struct PrivateKey {
      @available(iOS 14, *)
      public init(pemRepresentation: String) throws {}
      public func signature<D: DataProtocol>(for data: D) throws -> ECDSASignature { fatalError() }
    }
  }
}
