/// Something that VoiceOver should do.
enum VoiceOverNotice: Equatable {
  /// Speak these words, and leave the focus where it is.
  case announcement(String)
  /// Move the focus, into a prompt that has come or back to the app.
  case screenChanged
}

/// Decides what VoiceOver is told as the layer changes. A count that changes is never spoken.
struct VoiceOverScript {
  /// A banner keeps its id for the whole outage, also while it is hidden for a browser.
  private var announcedBanner: Int?
  private var lastPrompt: RecoveryPrompt?

  mutating func notices(for layer: PromptLayer) -> [VoiceOverNotice] {
    var notices: [VoiceOverNotice] = []
    if layer.prompt?.id != lastPrompt?.id {
      notices.append(.screenChanged)
    } else if let prompt = layer.prompt, prompt.didFail, !prompt.isSubmitting, lastPrompt?.isSubmitting == true {
      notices.append(.announcement(prompt.message))
    }
    lastPrompt = layer.prompt
    if let banner = layer.banner, banner.id != announcedBanner {
      announcedBanner = banner.id
      notices.append(.announcement("\(banner.title). \(banner.message)"))
    }
    return notices
  }
}
