import Tideover
import TideoverSupport

/// Ties a reusable cell to its latest image, and never shows it an earlier one. Releasing it ends its load.
@MainActor
public final class ImageBinding {
  /// What the cell should show. Set it when the cell is configured, and to nil when it scrolls away.
  public var request: ImageRequest? { didSet { if request != oldValue || failure?.kind == .accountChanged { bind() } } }
  /// The image, or nil for the placeholder.
  public private(set) var thumbnail: Thumbnail?
  /// Why there is no image yet. It is tried again for as long as it is wanted; after a change of account, once
  /// ``request`` is set again.
  public private(set) var failure: CommandFailure?

  private let loader: ImageLoader
  private let show: @MainActor (Thumbnail?) -> Void
  private var registration: Registration?
  private var generation: Int = 0

  /// `show` is called as soon as `request` changes, with the image if it is in memory, and again when it arrives or fails.
  public init(_ loader: ImageLoader, show: @escaping @MainActor (Thumbnail?) -> Void) {
    self.loader = loader
    self.show = show
  }

  private func bind() {
    generation += 1
    registration = nil
    thumbnail = request.flatMap(loader.cachedThumbnail)
    failure = nil
    if thumbnail == nil, let request {
      registration = loader.load(request) { [weak self, generation, tracker = loader.tracker] result in
        tracker.startOnMainActor { [self] in self?.receive(result, generation: generation) }
      }
    }
    show(thumbnail)
  }

  private func receive(_ result: Result<Thumbnail, CommandFailure>, generation: Int) {
    guard generation == self.generation, thumbnail == nil else { return }
    switch result {
    case .success(let image): (thumbnail, failure, registration) = (image, nil, nil)
    case .failure(let cause): failure = cause
    }
    show(thumbnail)
  }
}
