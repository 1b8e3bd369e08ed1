// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, AlwaysUseLowerCamelCase

import Darwin
import Foundation
@_exported import FoundationNetworking

// Every version of each platform has these types and codes.
public final class SecTrust {}
public final class SecCertificate {}
public final class SecIdentity {}
public final class CFAllocator {}
public final class CFError {}

public let errSecSuccess: OSStatus = 0
public let errSecItemNotFound: OSStatus = -25300
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecClass: CFString = ""
@available(iOS 2, macOS 10.7, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecClassGenericPassword: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecAttrService: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecAttrAccount: CFString = ""
@available(iOS 3, macOS 10.9, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecAttrAccessGroup: CFString = ""
@available(iOS 4, macOS 10.9, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecAttrAccessible: CFString = ""
@available(iOS 4, macOS 10.9, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecAttrAccessibleAfterFirstUnlockThisDeviceOnly: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecReturnData: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecValueData: CFString = ""
@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, visionOS 1, *)
public let kSecUseDataProtectionKeychain: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecImportExportPassphrase: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecImportItemIdentity: CFString = ""
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let kSecImportItemCertChain: CFString = ""

@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecItemCopyMatching(_ query: CFDictionary, _ result: UnsafeMutablePointer<CFTypeRef?>?) -> OSStatus {
  fatalError()
}
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecItemAdd(_ attributes: CFDictionary, _ result: UnsafeMutablePointer<CFTypeRef?>?) -> OSStatus {
  fatalError()
}
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecItemUpdate(_ query: CFDictionary, _ attributes: CFDictionary) -> OSStatus { fatalError() }
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecItemDelete(_ query: CFDictionary) -> OSStatus { fatalError() }
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecCertificateCreateWithData(_ allocator: CFAllocator?, _ data: CFData) -> SecCertificate? { fatalError() }
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecCertificateCopyData(_ certificate: SecCertificate) -> CFData { fatalError() }
@available(iOS 2, macOS 10.3, tvOS 9, watchOS 2, visionOS 1, *)
public func SecTrustSetAnchorCertificates(_ trust: SecTrust, _ anchors: CFArray?) -> OSStatus { fatalError() }
@available(iOS 12, macOS 10.14, tvOS 12, watchOS 5, visionOS 1, *)
public func SecTrustEvaluateWithError(_ trust: SecTrust, _ error: UnsafeMutablePointer<CFError?>?) -> Bool {
  fatalError()
}
@available(iOS 15, macOS 12, tvOS 15, watchOS 8, visionOS 1, *)
public func SecTrustCopyCertificateChain(_ trust: SecTrust) -> CFArray? { fatalError() }
@available(iOS 2, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public func SecPKCS12Import(_ data: CFData, _ options: CFDictionary, _ items: UnsafeMutablePointer<CFArray?>)
  -> OSStatus
{ fatalError() }
@available(iOS 2, macOS 10.3, tvOS 9, watchOS 2, visionOS 1, *)
public func SecIdentityGetTypeID() -> CFTypeID { fatalError() }

// On Apple platforms, these are Foundation's.
@available(iOS 3, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
public let NSURLAuthenticationMethodClientCertificate: String = ""

extension URLProtectionSpace {
  @available(iOS 3, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
  public var serverTrust: SecTrust? { fatalError() }
}

@available(iOS 3, macOS 10.6, tvOS 9, watchOS 2, visionOS 1, *)
extension URLCredential {
  public convenience init(trust: SecTrust) { fatalError() }
  public convenience init(identity: SecIdentity, certificates: [Any]?, persistence: Persistence) { fatalError() }
}
