#if canImport(SwiftUI)
import SwiftUI

/// The offline notice, unless the app has its own.
@MainActor
struct StandardBanner: View {
  let banner: RecoveryPrompt
  let presenter: RecoveryPresenter

  var body: some View {
    HStack {
      VStack(alignment: .leading) {
        Text(banner.title).bold()
        Text(banner.details).font(.footnote)
      }
      Spacer()
      ForEach(banner.actions, id: \.self) { action in Button(action.title) { presenter.choose(action, in: banner) } }
    }
    .padding()
    .background(panel)
  }
}

/// A dialog or a login form, unless the app has its own.
@MainActor
struct StandardPrompt: View {
  let prompt: RecoveryPrompt
  let presenter: RecoveryPresenter
  @State private var user: String = ""
  @State private var password: String = ""

  // The memberwise initializer would be private, as the state is.
  init(prompt: RecoveryPrompt, presenter: RecoveryPresenter) {
    self.prompt = prompt
    self.presenter = presenter
  }

  var body: some View {
    VStack(spacing: 12) {
      Text(prompt.title).bold().accessibilityAddTraits(.isHeader)
      Text(prompt.details).foregroundColor(prompt.didFail ? .red : nil).multilineTextAlignment(.center)
      if prompt.asksForPassword { loginFields }
      ForEach(prompt.actions, id: \.self) { action in
        Button(action.title, role: action.isCancel ? .cancel : nil) { presenter.choose(action, in: prompt) }
          #if !os(tvOS) && !os(watchOS)
        .keyboardShortcut(action.isCancel ? KeyboardShortcut.cancelAction : nil)
          #endif
      }
    }
    .buttonStyle(.bordered)
    .padding()
    .frame(maxWidth: promptWidth)
    .background(panel, in: RoundedRectangle(cornerRadius: 16))
    .padding()
  }

  private var loginFields: some View {
    VStack(spacing: 12) {
      TextField(presenter.wording[.userName], text: $user).textContentType(.username).autocorrectionDisabled()
        #if !os(macOS)
      .textInputAutocapitalization(.never)
        #endif
      SecureField(presenter.wording[.password], text: $password).textContentType(.password).onSubmit { logIn() }
      if prompt.isSubmitting { ProgressView() } else { Button(presenter.wording[.logIn]) { logIn() } }
    }
    #if !os(tvOS) && !os(watchOS)
    .textFieldStyle(.roundedBorder)
    #endif
  }

  private func logIn() { presenter.logIn(user: user, password: password) }
}

#if os(watchOS)
/// Materials need watchOS 10.
private var panel: Color { .black }
#else
private var panel: Material { .regularMaterial }
#endif

#if os(tvOS)
private let promptWidth: CGFloat = 800
#else
private let promptWidth: CGFloat = 340
#endif
#endif
