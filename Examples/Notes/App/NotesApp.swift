import Foundation
import NotesKit
import NotesServer
import NotesViews
import SwiftUI
import Tideover
import TideoverUI

/// The app that Notes.xcodeproj builds. Like `make notes`, it talks to a server in its own process.
@main
struct NotesApp: App {
  @UIApplicationDelegateAdaptor(AppDelegate.self) private var delegate: AppDelegate

  var body: some Scene {
    WindowGroup { RootView() }
  }
}

/// What all of the app's scenes share.
@MainActor
struct Launch {
  static let shared: Task<Launch, any Error> = Task { try await Launch() }

  let server: DemoServer
  let model: NotesModel
  let presenter: RecoveryPresenter

  private init() async throws {
    server = try DemoServer()
    // This server forgets everything when the app ends, so each launch has a new folder too.
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("notes-\(UUID().uuidString)")
    model = try await NotesModel(server: server.url, folder: folder)
    presenter = RecoveryPresenter(queue: model.queue)
  }
}

@MainActor
private struct RootView: View {
  @State private var launch: Launch?
  @State private var problem: String = ""
  @State private var showsTrouble: Bool = false

  var body: some View {
    if let launch {
      VStack {
        NotesView(launch.model, presenter: launch.presenter)
        Button("Make trouble") { showsTrouble = true }.padding()
      }
      .sheet(isPresented: $showsTrouble) { TroubleSheet(launch: launch) }
    } else {
      Text(problem).task {
        do { launch = try await Launch.shared.value } catch { problem = error.localizedDescription }
      }
    }
  }
}

/// It is a sheet, so that the Retry dialog can be seen to come over one.
@MainActor
private struct TroubleSheet: View {
  let launch: Launch
  @State private var problem: String = ""

  init(launch: Launch) { self.launch = launch }

  var body: some View {
    List {
      Button("Stop the server, and refresh") {
        launch.server.goDown()
        Task { await launch.model.list.refresh() }
      }
      Button("Start the server") {
        do { try launch.server.comeUp() } catch { problem = error.localizedDescription }
      }
      Button("Lose the next reply") { launch.server.loseNextReply() }
      Button("Edit a note as someone else") { launch.server.editAsSomeoneElse() }
      Button("Announce a change") { launch.server.announceChange() }
      // The built-in server is on loopback, which needs no network, so only another host can be offline.
      Button("Fetch example.com") { launch.model.queue.submit(Request<Data>.get("https://example.com/")) }
      DownloadRows()
      if !problem.isEmpty { Text(problem).foregroundColor(.red) }
    }
  }
}
