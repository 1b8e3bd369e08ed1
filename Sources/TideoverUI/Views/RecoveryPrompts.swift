#if canImport(SwiftUI)
import SwiftUI
import Tideover

extension View {
  /// Shows the offline banner, the Retry dialog, the login sheet and the activity indicator. Put it on the root view.
  @MainActor
  public func recoveryPrompts(_ presenter: @autoclosure @escaping () -> RecoveryPresenter) -> some View {
    modifier(RecoveryPrompts(presenter: StateObject(wrappedValue: presenter())))
  }
}

@MainActor
private struct RecoveryPrompts: ViewModifier {
  @StateObject private var presenter: RecoveryPresenter

  init(presenter: StateObject<RecoveryPresenter>) { _presenter = presenter }

  func body(content: Content) -> some View {
    content
      .safeAreaInset(edge: .top, spacing: 0) { Banner(presenter: presenter) }
      .overlay(alignment: .topTrailing) { if presenter.isActive { ProgressView().padding() } }
      .background {
        if let prompt = presenter.prompt, !prompt.asksForPassword, !prompt.isSubmitting {
          Dialog(presenter: presenter, prompt: prompt).id(prompt.id)
        }
      }
      .sheet(isPresented: .constant(presenter.prompt?.asksForPassword == true)) {
        LoginSheet(presenter: presenter)
      }
  }
}

@MainActor
private struct Buttons: View {
  let presenter: RecoveryPresenter
  let prompt: RecoveryPrompt

  var body: some View {
    ForEach(prompt.actions, id: \.self) { action in
      Button(action.title, role: action.isCancel ? .cancel : nil) { presenter.choose(action, in: prompt) }
    }
  }
}

@MainActor
private struct Banner: View {
  @ObservedObject var presenter: RecoveryPresenter

  var body: some View {
    if let banner = presenter.banner {
      HStack {
        VStack(alignment: .leading) {
          Text(banner.title).bold()
          Text(banner.details).font(.footnote)
        }
        Spacer()
        Buttons(presenter: presenter, prompt: banner)
      }
      .padding()
      .background(.thinMaterial)
    }
  }
}

/// Each prompt gets a view of its own, so that one alert can follow another.
@MainActor
private struct Dialog: View {
  let presenter: RecoveryPresenter
  let prompt: RecoveryPrompt
  @State private var isPresented: Bool = false

  var body: some View {
    Color.clear
      .onAppear { isPresented = true }
      .alert(prompt.title, isPresented: $isPresented) {
        Buttons(presenter: presenter, prompt: prompt)
      } message: {
        Text(prompt.details)
      }
  }
}

@MainActor
private struct LoginSheet: View {
  @ObservedObject var presenter: RecoveryPresenter
  @State private var user: String = ""
  @State private var password: String = ""

  var body: some View {
    Form {
      Banner(presenter: presenter)
      if let prompt = presenter.prompt {
        Text(prompt.title).bold()
        Text(prompt.details).foregroundColor(prompt.didFail ? .red : nil)
        TextField(presenter.wording[.userName], text: $user).textContentType(.username).autocorrectionDisabled()
          #if os(iOS)
        .textInputAutocapitalization(.never)
          #endif
        SecureField(presenter.wording[.password], text: $password).textContentType(.password)
        Button(presenter.wording[.logIn]) { presenter.logIn(user: user, password: password) }
          .disabled(prompt.isSubmitting)
        Buttons(presenter: presenter, prompt: prompt)
      }
    }
    .interactiveDismissDisabled()
  }
}
#endif
