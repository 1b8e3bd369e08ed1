// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import Foundation

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct SHA256Digest: Sequence {
  public func makeIterator() -> IndexingIterator<[UInt8]> { fatalError() }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public struct SHA256 {
  public static func hash<D: DataProtocol>(data: D) -> SHA256Digest { fatalError() }
}

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, *)
public enum P256 {
  public enum Signing {
    public struct ECDSASignature {
      public var rawRepresentation: Data
    }

    public struct PrivateKey {
      @available(iOS 14, macOS 11, tvOS 14, watchOS 7, *)
      public init(pemRepresentation: String) throws {}
      public func signature<D: DataProtocol>(for data: D) throws -> ECDSASignature { fatalError() }
    }
  }
}
