import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

private enum Trace {
  @TaskLocal static var id: String = "none"
}

private struct Stamp: Middleware {
  func intercept(_ context: MiddlewareContext) async throws -> HTTPResponse {
    var request = context.request
    request.headers["X-Trace"] = Trace.id
    return try await context.proceed(with: request)
  }
}

struct TaskLocalTests {
  @Test func eachCommandKeepsItsCallersValuesThroughWaitsAndRetries() async throws {
    let seen = Locked<Set<String>>([])
    let harness = Harness { request in
      .status(seen.withLock { $0.insert(request.path).inserted } ? 500 : 200)
    }
    let queue = harness.makeQueue { configuration in
      configuration.middleware = [Stamp()]
      configuration.maxConcurrentCommands = 1
    }
    let handles = (0..<5).map { number in
      Trace.$id.withValue("/\(number)") { queue.submit(Fetch.get("/\(number)").map { _ in Trace.id }) }
    }
    await harness.advance(by: .seconds(10))
    for (number, handle) in handles.enumerated() { #expect(try await handle.output() == "/\(number)") }
    #expect(harness.transport.requests.count == 10)
    #expect(harness.transport.requests.allSatisfy { $0.headers["X-Trace"] == $0.path })
  }

  @Test func theyOutliveATimeoutAndReachTheReconcileStep() async throws {
    let harness = Harness { $0.method == .post ? try await ScriptedTransport.stall() : .ok }
    let queue = harness.makeQueue { $0.middleware = [Stamp()] }
    let write = Fetch.post("/a").reconciling { .applied(try await $0.run(Fetch.get("/check"))) }
    let handle = Trace.$id.withValue("mine") { queue.submit(write) }
    await harness.advance(by: .seconds(30))
    try await handle.output()
    #expect(harness.transport.requests.last?.headers["X-Trace"] == "mine")
  }

  @Test func aCommandThatNeverStartsLetsGoOfThem() async throws {
    final class Held: Sendable {
      @TaskLocal static var current: Held?
    }
    let queue = Harness().makeQueue()
    queue.pause()
    var held: Held? = Held()
    let isReleased = { [weak held] in held == nil }
    Held.$current.withValue(held.take()) { queue.submit(Fetch.get("/a")) }.cancel()
    try await eventually(isReleased)
  }
}
