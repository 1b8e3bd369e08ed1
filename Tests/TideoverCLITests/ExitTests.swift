#if os(Linux)
import Foundation
import TestSupport
import Testing
import TideoverTesting

struct ExitTests {
  /// Otherwise a handshake on libcurl's thread would crash a program that is ending.
  @Test func openSSLStaysUsableWhileAProgramExits() async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let program = Bundle.main.bundleURL.appendingPathComponent("NotesClient").path
    #expect(try await Child.run([program, "\(server.url)"]).status == 0)
  }
}
#endif
