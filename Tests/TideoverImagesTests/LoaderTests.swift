#if os(Linux)
import Foundation
import TestSupport
import Testing
import TideoverCache
import TideoverSupport
import TideoverTesting

@testable import Tideover
@testable import TideoverImages

/// An 8 by 8 picture whose colour spells the number in its path.
private func picture(for request: HTTPRequest) -> HTTPResponse {
  let number = Int(request.path.dropFirst()) ?? 0
  let pixels = Array(repeatElement([UInt8(number >> 8), UInt8(number & 255), 0, 255], count: 64).joined())
  let file = try? Thumbnail(width: 8, height: 8, pixels: pixels).pngData()
  return HTTPResponse(status: 200, headers: ["Cache-Control": "max-age=60"], body: file ?? Data())
}

private func row(_ number: Int, fit: Int = 4) -> ImageRequest { ImageRequest("/\(number)", fit: fit) }

extension Thumbnail {
  fileprivate var number: Int { Int(pixels[0]) << 8 | Int(pixels[1]) }
}

@MainActor @Suite(.timeLimit(.minutes(3)))
struct LoaderTests {
  private let harness: Harness = Harness { picture(for: $0) }
  private let gate: Gate = Gate()

  private func cell(_ loader: ImageLoader, _ request: ImageRequest) -> ImageBinding {
    let binding = ImageBinding(loader) { _ in }
    binding.request = request
    return binding
  }

  private func holdReplies(to path: String) {
    harness.transport.script { [gate] request in
      if request.path == path { try await gate.wait() }
      return picture(for: request)
    }
  }

  @Test func aReusedCellShowsOnlyItsLatestImage() async throws {
    holdReplies(to: "/1")
    let loader = ImageLoader(queue: harness.makeQueue())
    var shown: [Int?] = []
    let binding = ImageBinding(loader) { shown.append($0?.number) }
    let other = cell(loader, row(1))
    binding.request = row(1)
    binding.request = row(2)
    try await eventually { binding.thumbnail != nil }
    gate.open()
    try await eventually { other.thumbnail != nil }
    #expect(shown == [nil, nil, 2])
    binding.request = row(1)
    #expect(shown.last == 1)
    #expect(harness.paths.sorted() == ["/1", "/2"])
  }

  @Test func aMemoryWarningEmptiesTheMemoryAndSparesWhatIsOnScreen() async throws {
    let warnings = Broadcast<Void>()
    let loader = ImageLoader(queue: harness.makeQueue()) { $0.observeMemoryPressure = { warnings.observe($0) } }
    let binding = cell(loader, row(1))
    try await eventually { binding.thumbnail != nil }
    #expect(loader.memoryBytes > 0)
    warnings.send(())
    #expect(loader.memoryBytes == 0)
    #expect(binding.thumbnail?.number == 1)
    #expect(try await loader.thumbnail(for: row(1)).number == 1)
  }

  @Test func aSharedLoadGoesOnUntilItsLastRowLeaves() async throws {
    holdReplies(to: "/1")
    let loader = ImageLoader(queue: harness.makeQueue())
    let cells = [4, 2, 4].map { cell(loader, row(1, fit: $0)) }
    await harness.settle()
    for cell in cells {
      #expect(harness.recovery.attemptsInFlight == 1)
      cell.request = nil
    }
    #expect(harness.recovery.attemptsInFlight == 0)
    #expect(harness.paths.count == 1)
    cells[0].request = row(1)
    cells[1].request = row(1, fit: 2)
    gate.open()
    try await eventually { cells.map { $0.thumbnail?.width } == [4, 2, nil] }
    #expect(harness.paths.count == 2)
  }

  @Test func aPrefetchWaitsBehindRowsUntilItsOwnAppears() async throws {
    holdReplies(to: "/0")
    let loader = ImageLoader(queue: harness.makeQueue()) { $0.maxConcurrentLoads = 1 }
    let first = cell(loader, row(0))
    let prefetches = [1, 2].map { loader.prefetch(row($0)) }
    let cells = [3, 2].map { cell(loader, row($0)) }
    gate.open()
    try await eventually { loader.cachedThumbnail(for: row(1)) != nil }
    #expect(harness.paths == ["/0", "/2", "/3", "/1"])
    withExtendedLifetime((first, prefetches, cells)) {}
  }

  @Test func aDeadLinkIsAskedForOnceAndCoolsOff() async throws {
    harness.transport.script { _ in .status(404) }
    let loader = ImageLoader(queue: harness.makeQueue())
    for _ in 0..<100 {
      let cell = cell(loader, row(1))
      try await eventually { cell.failure != nil }
    }
    harness.connectivity.status = NetworkStatus(interface: .wired)
    let visible = cell(loader, row(1))
    await harness.advance(by: .seconds(599))
    #expect(harness.paths.count == 1)
    harness.transport.script { picture(for: $0) }
    await harness.advance(by: .seconds(1))
    try await eventually { visible.thumbnail != nil }
  }

  @Test(arguments: [false, true])
  func aVisibleFailureIsRetriedWithoutAPrompt(networkReturns: Bool) async throws {
    harness.transport.script { _ in throw TransportError.offline }
    let notice = harness.prompt(for: .offline)
    let cell = cell(ImageLoader(queue: harness.makeQueue()), row(1))
    await harness.advance(by: .seconds(31))
    try await eventually { cell.failure?.kind == .noNetwork }
    harness.transport.script { picture(for: $0) }
    await harness.advance(by: .seconds(58))
    #expect(cell.thumbnail == nil)
    if networkReturns {
      harness.connectivity.status = NetworkStatus(interface: .wifi)
    } else {
      await harness.advance(by: .seconds(2))
    }
    try await eventually { cell.thumbnail != nil }
    #expect(notice.incidents.isEmpty)
  }

  @Test func bothCachesKeepOnlyRealImagesAndFollowTheAccount() async throws {
    let folder = try Folder()
    let auth = Authenticator(for: Harness.baseURL, store: MemoryCredentialStore(.bearer("a", account: "A")))
    let cache = HTTPCache(folder: folder.url)
    let loader = ImageLoader(
      queue: harness.makeQueue {
        $0.cache = cache
        $0.authenticator = auth
      })
    harness.transport.script { request in
      var response = picture(for: request)
      if request.path == "/9" { response.body.removeLast(5) }
      return response
    }
    let failure = await #expect(throws: CommandFailure.self) { try await loader.thumbnail(for: row(9)) }
    #expect(await cache.storedBytes == 0 && failure?.layer == .payload)
    for account in ["A", "B", "A"] {
      try await auth.signIn(.bearer("t", account: account))
      #expect(loader.cachedThumbnail(for: row(1)) == nil)
      #expect(try await loader.thumbnail(for: row(1)).number == 1)
    }
    #expect(harness.paths == ["/9", "/1", "/1"])
    withExtendedLifetime(folder) {}
  }

  @Test func aRowThatOutlivesItsAccountLoadsAgainOnlyWhenAsked() async throws {
    let auth = Authenticator(for: Harness.baseURL, store: MemoryCredentialStore(.bearer("a", account: "A")))
    harness.transport.script { _ in try await ScriptedTransport.stall() }
    let cell = cell(ImageLoader(queue: harness.makeQueue { $0.authenticator = auth }), row(1))
    try await eventually { harness.paths.count == 1 }
    harness.transport.script { picture(for: $0) }
    try await auth.signIn(.bearer("b", account: "B"))
    try await eventually { cell.failure?.kind == .accountChanged }
    await harness.advance(by: .seconds(100))
    #expect(harness.paths.count == 1)
    cell.request = row(1)
    try await eventually { cell.thumbnail?.number == 1 }
  }

  @Test func aMemoryHitSharesItsPixelsAndStartsNothing() async throws {
    let loader = ImageLoader(queue: harness.makeQueue())
    let loaded = try await loader.thumbnail(for: row(1))
    await harness.settle()
    let before = harness.recovery.tracker.changes
    let hit = try #require(cell(loader, row(1)).thumbnail)
    #expect(hit.pixels.withUnsafeBytes(\.baseAddress) == loaded.pixels.withUnsafeBytes(\.baseAddress))
    #expect(harness.recovery.tracker.changes == before)
  }

  @Test func flingingTenThousandRowsShowsNoWrongImageAndDelaysNothing() async throws {
    // Some rows never answer, and so fill every slot that the loader has.
    let server = try LoopbackServer {
      (5000..<5012).contains(Int($0.path.dropFirst()) ?? 0) ? .stall : .respond(picture(for: $0))
    }
    let queue = CommandQueue(baseURL: server.url) {
      $0.maxConcurrentCommands = 1
      $0.timeout = .seconds(600)
    }
    let loader = ImageLoader(queue: queue) { $0.maxMemoryBytes = 64 * 50 }
    var wanted = Array(repeating: 0, count: 12)
    var shown = 0
    let cells = (0..<12).map { slot in
      ImageBinding(loader) { thumbnail in
        guard let thumbnail else { return }
        #expect(thumbnail.number == wanted[slot])
        shown += 1
      }
    }
    for number in 0..<10_000 {
      wanted[number % 12] = number
      cells[number % 12].request = row(number)
      #expect(loader.memoryBytes <= 64 * 50)
      #expect(queue.recovery.attemptsInFlight <= 12)
      if number % 500 == 499 {
        try await eventually { cells.allSatisfy { $0.thumbnail != nil } }
      } else {
        await Task.yield()
      }
      guard number == 5011 else { continue }
      try await eventually { queue.recovery.attemptsInFlight == 6 }
      try await queue.submit(Fetch.get("/1")).output()
    }
    #expect(shown >= 240)
    #expect(loader.memoryBytes == 64 * 50)
  }
}

extension RecoveryCenter {
  fileprivate var attemptsInFlight: Int { engine.read { $0.commands.runningCount } }
}
#endif
