#if canImport(SwiftUI)
import BankKit
import BankServer
import Foundation
import SwiftUI
import TideoverImages
import TideoverUI

/// The whole app, for use as a root view.
@MainActor
public struct BankView: View {
  @State private var launched: (app: BankApp, world: World)?
  @State private var problem: String = ""

  /// Makes the view.
  public init() {}

  /// The screens, once the app has started.
  public var body: some View {
    if let launched {
      List {
        AccountsSection(model: launched.app.accounts, list: launched.app.accounts.list)
        NewsSection(stories: launched.app.news.stories, images: launched.app.news.images)
        Section("Make trouble") {
          Button("Cut or restore the network") { launched.world.toggle(\.isOffline) }
          Button("Break or mend the server") { launched.world.toggle(\.isServerBroken) }
          Button("Expire the token") { launched.world.toggle(\.isTokenExpired) }
          Button("End the session (password: tide)") { launched.world.toggle(\.isSessionEnded) }
          Button("Lose the next reply") { launched.world.toggle(\.losesReply) }
        }
      }
      .loads(launched.app.accounts.list)
      .loads(launched.app.news.stories)
      .refreshable {
        async let news: Void = launched.app.news.stories.refresh()
        _ = await (news, launched.app.accounts.list.refresh())
      }
      .recoveryPrompts(launched.app.presenter)
    } else {
      Text(problem).task { await launch() }
    }
  }

  private func launch() async {
    do {
      let world = try World()
      let folder = FileManager.default.temporaryDirectory.appendingPathComponent("Bank")
      launched = (
        try await BankApp(api: world.api, folder: folder, transport: world, connectivity: world.network), world
      )
    } catch {
      problem = error.localizedDescription
    }
  }
}

@MainActor
private struct AccountsSection: View {
  @ObservedObject var model: AccountsModel
  @ObservedObject var list: Loadable<[Account]>

  var body: some View {
    Section("Accounts") {
      ForEach(list.value ?? [], id: \.id) { Text("\($0.name): $\($0.balance)") }
      Button("Move $10 to Savings") { Task { await model.transfer(10) } }
      Button("Fetch 50 statements") { Task { await model.fetchStatements() } }
      if !model.unsent.isEmpty { Text("\(model.unsent.count) not yet sent") }
      if let failure = model.trouble?.failure {
        Button("\(failure.message) Dismiss") { Task { await model.dismissTrouble() } }
      }
      Text(model.message).font(.footnote)
    }
  }
}

@MainActor
private struct NewsSection: View {
  @ObservedObject var stories: Loadable<[Story]>
  let images: ImageLoader

  var body: some View {
    Section("News") {
      if stories.phase == .stale, let age = stories.age { Text(Wording().text(forAge: age)).font(.footnote) }
      ForEach(stories.value ?? [], id: \.self) { story in
        HStack {
          LazyImage(story.picture.map { ImageRequest($0, fit: 132) }, loader: images) { Color.gray }
            .frame(width: 44, height: 44)
          Text(story.title)
        }
      }
    }
  }
}
#endif
