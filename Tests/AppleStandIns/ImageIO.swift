// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, AlwaysUseLowerCamelCase

import Darwin
import Foundation

@available(iOS 2, macOS 10.0, tvOS 9, watchOS 2, *)
public final class CGImage {
  public var width: Int { fatalError() }
  public var height: Int { fatalError() }
}

@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public final class CGImageSource {}
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public final class CGImageDestination {}

@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImageSourceShouldCache: CFString = ""
@available(iOS 7, macOS 10.9, tvOS 9, watchOS 2, *)
public let kCGImageSourceShouldCacheImmediately: CFString = ""
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImageSourceCreateThumbnailFromImageAlways: CFString = ""
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImageSourceCreateThumbnailWithTransform: CFString = ""
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImageSourceThumbnailMaxPixelSize: CFString = ""
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImagePropertyPixelWidth: CFString = ""
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public let kCGImagePropertyPixelHeight: CFString = ""

@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageSourceCreateWithData(_ data: CFData, _ options: CFDictionary?) -> CGImageSource? { fatalError() }
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageSourceCopyPropertiesAtIndex(_ source: CGImageSource, _ index: Int, _ options: CFDictionary?)
  -> CFDictionary?
{ fatalError() }
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageSourceCreateThumbnailAtIndex(_ source: CGImageSource, _ index: Int, _ options: CFDictionary?)
  -> CGImage?
{ fatalError() }
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageDestinationCreateWithData(
  _ data: CFMutableData, _ type: CFString, _ count: Int, _ options: CFDictionary?
) -> CGImageDestination? { fatalError() }
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageDestinationAddImage(_ destination: CGImageDestination, _ image: CGImage, _ properties: CFDictionary?)
{}
@available(iOS 4, macOS 10.4, tvOS 9, watchOS 2, *)
public func CGImageDestinationFinalize(_ destination: CGImageDestination) -> Bool { fatalError() }
