import Tideover
import TideoverImages
import TideoverUI

/// The news screen.
@MainActor
public struct NewsModel {
  /// The stories.
  public let stories: Loadable<[Story]>
  /// Loads their pictures.
  public let images: ImageLoader

  init(queue: CommandQueue) {
    stories = Loadable(Request.news, on: queue, lifetime: .seconds(600))
    images = ImageLoader(queue: queue)
  }
}
