#if canImport(Darwin) || compiler(>=6.3)
import Observation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting
import TideoverUI

/// Each test reads one property as a view's body would, and expects Observation to report the change that follows.
@MainActor
struct ObservationTests {
  private final class Greeting: PresentationModel {
    var name: String = "" { willSet { willChange() } }

    var text: String {
      willRead()
      return "Hello, \(name)"
    }
  }

  /// Counts the times that Observation would redraw a view with this body, which is once at most.
  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  private func redraws(of body: () -> Any?) -> Locked<Int> {
    let count = Locked(0)
    _ = withObservationTracking(body) { count.increment() }
    return count
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func everyPropertyOfALoadableIsTracked() async throws {
    let server = try CountingServer()
    let number = await server.screen()
    let views = [
      "value": redraws { number.value }, "writes": redraws { number.writes }, "failure": redraws { number.failure },
      "isRefreshing": redraws { number.isRefreshing }, "age": redraws { number.age }, "phase": redraws { number.phase },
    ]
    await server.harness.settle()
    #expect(views.values.allSatisfy { $0.current == 0 })
    await number.refresh()
    #expect(number.value == 2)
    for (property, view) in views { #expect(view.current == 1, "\(property)") }
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func aFirstValueAndASignOutAreBothReported() async throws {
    let server = try CountingServer()
    let gate = Gate()
    server.serve(behind: gate)
    let number = await server.screen()
    #expect(number.value == nil)
    let view = redraws { number.value }
    gate.open()
    try await eventually { view.current == 1 }
    try await eventually { number.value == 1 }
    await server.harness.settle()

    let signedIn = redraws { number.value }
    try await server.authenticator.signOut()
    try await eventually { signedIn.current == 1 }
    #expect(number.value == nil)
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func aBindingToThePollIntervalIsTrackedBeforeAnyLoad() throws {
    let server = try CountingServer()
    let number = Loadable(server.number, on: server.queue)
    let view = redraws { number.pollInterval }
    number.pollInterval = nil
    #expect(view.current == 0)
    number.pollInterval = .seconds(30)
    #expect(view.current == 1)
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func everyPropertyOfAPresenterIsTracked() async throws {
    let harness = Harness { _ in throw TransportError.refused }
    let queue = harness.makeQueue()
    let presenter = RecoveryPresenter(queue: queue)
    let views = [
      "banner": redraws { presenter.banner }, "prompt": redraws { presenter.prompt },
      "waitingPrompts": redraws { presenter.waitingPrompts }, "isActive": redraws { presenter.isActive },
    ]
    queue.submit(Fetch.get("/a"))
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.prompt != nil }
    for (property, view) in views { #expect(view.current == 1, "\(property)") }
    queue.cancelAll()
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func aSubclassIsTrackedApartFromOtherModels() {
    let shown = Greeting()
    let other = Greeting()
    // `@Bindable` and `environment(_:)` ask for this conformance.
    let observable: any Observable & AnyObject = shown
    let view = redraws { (observable as? Greeting)?.text }
    other.name = "Grace"
    #expect(view.current == 0)
    shown.name = "Ada"
    #expect(view.current == 1)
  }
}
#endif
