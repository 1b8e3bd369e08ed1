// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, AlwaysUseLowerCamelCase

import Foundation

public let F_FULLFSYNC: Int32 = 51
public let RLIMIT_NOFILE: Int32 = 8
public let SO_NOSIGPIPE: Int32 = 0x1022
public let SOCK_STREAM: Int32 = 1
public let SOCK_DGRAM: Int32 = 2

extension stat {
  public var st_mtimespec: timespec { fatalError() }
}

public typealias CFData = Data
public typealias CFMutableData = NSMutableData
public typealias CFString = String
public typealias CFArray = [Any]
public typealias CFDictionary = [AnyHashable: Any]
public typealias CFTypeRef = AnyObject
public typealias CFTypeID = UInt
public typealias OSStatus = Int32

public func CFGetTypeID(_ value: CFTypeRef?) -> CFTypeID { fatalError() }
