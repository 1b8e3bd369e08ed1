import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverSupport
import TideoverTesting

/// Takes uploads and downloads through suspensions, kills and token expiry at random points.
@Suite(.timeLimit(.minutes(60)))
struct SeededTransferTests {
  private enum Step: CaseIterable {
    case download, upload, advance, finishOne, finishAll, failTasks, loseReply, loseResumeData, expireToken
    case wait, suspend, resume, wake, kill, forceQuit, launch, holdEvents, releaseEvents, toggleRepeats
  }

  private final class Run {
    let app: MediaApp
    var random: SeededRandom
    var transfers: BackgroundTransfers?
    var isSuspended: Bool = false
    var downloads: [String: Data] = [:]
    var uploads: [String: Data] = [:]
    /// How often each download has been checked, just before it took its name.
    let checks: Locked<[String: Int]> = Locked([:])
    var succeeded: Set<String> = []
    var steps: [Step] = []

    init(seed: UInt64) throws {
      app = try MediaApp()
      random = SeededRandom(seed: seed)
    }

    /// The transfers, if the app is running.
    var running: BackgroundTransfers? { isSuspended ? nil : transfers }

    /// Any step can come, and those that fit the app's state are more likely.
    func chooseStep() -> Step {
      let fitting: [Step] =
        transfers == nil ? [.launch] : isSuspended ? [.resume, .wake] : [.download, .upload, .wait, .suspend]
      return (Step.allCases + fitting + fitting + fitting).randomElement(using: &random) ?? .wait
    }

    func take(_ step: Step) async throws {
      steps.append(step)
      let name = "file\(steps.count)"
      let size = Int.random(in: 1...5000, using: &random)
      let time = Duration.seconds(Int.random(in: 1...120, using: &random))
      switch step {
      case .download where running != nil:
        downloads[name] = app.publish(name, size: size)
        try await running?.fetch(name, for: app)
      case .upload where running != nil:
        uploads[name] = Data(randomCount: size)
        try await running?.post(name, uploads[name] ?? Data(), for: app)
      case .advance: await app.system.advanceTasks(to: Double(size) / 5000)
      case .finishOne: await app.system.finishTasks(limit: 1)
      case .finishAll: await app.system.finishTasks()
      case .failTasks: await app.system.failTasks()
      case .loseReply: app.server.state.withLock { $0.repliesToLose += 1 }
      case .loseResumeData: app.system.loseResumeData()
      case .expireToken: app.server.expireToken()
      case .wait where running != nil: await app.harness.advance(by: time / 10)
      case .suspend where running != nil:
        await app.phone.suspendApp()
        isSuspended = true
        #if os(Linux)
        try require(app.folder.openFiles.isEmpty, "a suspended app has files open")
        #endif
      case .resume where isSuspended, .wake where isSuspended:
        if step == .wake { await app.phone.wakeApp(after: time) } else { await app.phone.resumeApp(after: time) }
        isSuspended = false
      case .kill, .forceQuit:
        if step == .kill { await app.phone.killApp() } else { await app.phone.forceQuitApp() }
        (transfers, isSuspended) = (nil, false)
      case .launch:
        app.launch(after: time)
        isSuspended = false
        transfers = try await app.openTransfers { [checks] in
          $0.validate = { id, _ in checks.withLock { $0[id, default: 0] += 1 } }
        }
      case .holdEvents: app.system.holdEvents()
      case .releaseEvents: await app.system.releaseEvents()
      case .toggleRepeats: app.system.deliversEventsTwice.toggle()
      default: steps.removeLast()
      }
      try await checkSoFar()
    }

    func checkSoFar() async throws {
      for (name, data) in downloads { try require([nil, data].contains(app.content(name)), "\(name) has other bytes") }
      for (name, data) in uploads {
        try require([[], [data]].contains(app.uploads(name)), "\(name) was applied wrongly")
      }
      try require(checks.current.values.allSatisfy { $0 == 1 }, "a download ended twice")
      try require(Set(app.system.requests.map(\.path)).count == app.system.requests.count, "a transfer has two tasks")
      guard let all = try await running?.all else { return }
      try require(all.count == downloads.count + uploads.count, "a transfer was lost")
      for transfer in all {
        let expected: [OutboxEntry.State] = succeeded.contains(transfer.id) ? [.succeeded] : [.pending, .succeeded]
        try require(
          expected.contains(transfer.state), "\(transfer.id) is \(transfer.state): \(transfer.failure as Any)")
        guard transfer.state == .succeeded else { continue }
        succeeded.insert(transfer.id)
        try require(app.content(transfer.id) != nil || !app.uploads(transfer.id).isEmpty, "\(transfer.id) ended early")
      }
    }

    /// With no more trouble, everything must end and leave nothing behind.
    func finish() async throws {
      for step in [transfers == nil ? Step.launch : .resume, .releaseEvents] { try await take(step) }
      for _ in 0..<40 where succeeded.count < downloads.count + uploads.count {
        await app.harness.advance(by: .seconds(30))
        try await take(.finishAll)
      }
      let stuck = try await running?.all.filter { $0.state != .succeeded }.map { "\($0.id): \($0.failure as Any)" }
      try require(stuck == [], "these never ended: \(stuck ?? [])")
      try require(app.files(under: "files") == downloads.keys.sorted(), "there are stray files")
      let leftovers = app.files(under: "transfers-tasks") + app.files(under: "transfers-attachments")
      try require(leftovers.isEmpty && app.system.requests.isEmpty, "\(leftovers) were left behind")
      await app.phone.killApp()
    }

    private func require(_ condition: Bool, _ problem: @autoclosure () -> String) throws {
      guard condition else { throw TestFailure("\(problem()), after \(steps.map { "\($0)" }.joined(separator: " "))") }
    }
  }

  /// Fewer than the simulations have, since each seed uses real files.
  private static let seeds: Range<UInt64> = {
    let environment = ProcessInfo.processInfo.environment
    let first = environment["TIDEOVER_FIRST_SEED"].flatMap { UInt64($0) } ?? 0
    return first..<first + (environment["TIDEOVER_TRANSFER_SEEDS"].flatMap { UInt64($0) } ?? 50)
  }()

  @Test func eachTransferEndsOnceWithTheRightBytes() async throws {
    var taken: Set<Step> = []
    for seed in Self.seeds {
      let run = try Run(seed: seed)
      do {
        for step in [Step.launch, .download, .upload] { try await run.take(step) }
        for _ in 0..<40 { try await run.take(run.chooseStep()) }
        try await run.finish()
      } catch {
        throw TestFailure(
          "Seed \(seed): \(error). Repeat it with TIDEOVER_FIRST_SEED=\(seed) TIDEOVER_TRANSFER_SEEDS=1")
      }
      taken.formUnion(run.steps)
    }
    if Self.seeds.count >= 20 { #expect(taken == Set(Step.allCases)) }
  }
}
