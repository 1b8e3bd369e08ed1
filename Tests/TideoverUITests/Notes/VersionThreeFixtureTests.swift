import Foundation
import TestSupport
import Testing
import TideoverUI

/// The outbox of a screen that had two pages, and writes in every state. It must never be regenerated.
@MainActor
struct VersionThreeFixtureTests {
  /// Of the two likes, one is an entry that has succeeded, and the other was discarded before any read held it.
  @Test func itShowsWhatItShowedThen() async throws {
    let phone = try NotesPhone()
    try FileManager.default.copyItem(
      at: Folder.project.appendingPathComponent("Tests/Fixtures/outbox-v3/outbox"), to: phone.folder["outbox"])
    phone.goOffline()
    try await phone.launch()
    #expect(phone.screen == ["Bread (waiting)", "Milk +2", "Tea Forbidden (refused)", "Jam"])
    #expect(try phone.list.phase == .stale)
  }
}
