#if os(Linux)
import Foundation
import Testing

/// The programs that tests start and this package does not build, such as nginx, Python and `unshare`.
enum ExternalTools {
  /// Whether the tests that use them run. Scripts/run-tests sets this, and then a tool that is missing fails its test.
  static let areExpected: Bool = ProcessInfo.processInfo.environment["TIDEOVER_EXTERNAL_TOOLS"] != nil

  /// Fails a test that starts one and lacks the trait for it, even on a machine where the tool is installed.
  static func checkUse(of program: String) throws {
    let isAlwaysThere = program == "/bin/sh" || program.hasPrefix(Bundle.main.bundleURL.path)
    guard Test.current != nil, !areExpected, !isAlwaysThere else { return }
    throw TestFailure("a test that starts \(program) must have the trait .needs or .needsNamespaces")
  }
}

extension Trait where Self == ConditionTrait {
  /// Skips the test under plain `swift test`, since it starts these programs.
  package static func needs(_ tools: String) -> ConditionTrait {
    .enabled(if: ExternalTools.areExpected, "It needs \(tools). Run it with `make test`.")
  }

  /// Skips the test under plain `swift test`, since it runs in a private network.
  package static var needsNamespaces: ConditionTrait {
    .needs("permission to make network namespaces, and their tools")
  }
}
#endif
