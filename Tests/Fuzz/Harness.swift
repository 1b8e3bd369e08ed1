import Foundation

/// The parser that `TIDEOVER_PARSER` names. Its samples are written to `TIDEOVER_CORPUS`, for libFuzzer to start from.
private let parser: Parser = {
  let environment = ProcessInfo.processInfo.environment
  guard let parser = Parser.all.first(where: { $0.description == environment["TIDEOVER_PARSER"] }) else {
    print(Parser.all.map(\.description).joined(separator: " "))
    exit(0)
  }
  for (index, sample) in parser.samples.enumerated() {
    try? sample.write(to: URL(fileURLWithPath: "\(environment["TIDEOVER_CORPUS"] ?? ".")/sample-\(index)"))
  }
  return parser
}()

@_cdecl("LLVMFuzzerInitialize")
func initialize(_ count: UnsafeRawPointer?, _ arguments: UnsafeRawPointer?) -> Int32 { parser.samples.isEmpty ? 1 : 0 }

@_cdecl("LLVMFuzzerTestOneInput")
func testOneInput(_ bytes: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
  do { _ = try parser.check(Data(UnsafeBufferPointer(start: bytes, count: count))) } catch { fatalError("\(error)") }
  return 0
}
