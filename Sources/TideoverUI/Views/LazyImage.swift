#if canImport(SwiftUI)
import SwiftUI
import TideoverImages

/// A thumbnail that loads while it is on screen, and shows a placeholder until it has.
@MainActor
public struct LazyImage<Placeholder: View>: View {
  private let request: ImageRequest?
  private let loader: ImageLoader
  private let placeholder: Placeholder
  @State private var binding: ImageBinding?
  @State private var shown: (request: ImageRequest?, thumbnail: Thumbnail?) = (nil, nil)

  /// Makes an image that scales to fit its frame.
  public init(_ request: ImageRequest?, loader: ImageLoader, @ViewBuilder placeholder: () -> Placeholder) {
    self.request = request
    self.loader = loader
    self.placeholder = placeholder()
  }

  /// The image, or the placeholder.
  public var body: some View {
    ZStack {
      if let thumbnail = (shown.request == request ? shown.thumbnail : nil) ?? request.flatMap(loader.cachedThumbnail) {
        Image(decorative: thumbnail.cgImage, scale: 1).resizable().scaledToFit()
      } else {
        placeholder
      }
    }
    .task(id: request) { @MainActor in
      binding = ImageBinding(loader) { shown = (request, $0) }
      binding?.request = request
    }
    .onDisappear { binding = nil }
  }
}
#endif
