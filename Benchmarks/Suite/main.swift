import Foundation
import TestSupport

#if os(Linux)
let benchmarks: [(name: String, run: @Sendable () async throws -> Void)] = [
  ("http", HTTPBenchmark.throughput), ("http2", HTTPBenchmark.http2), ("latency", HTTPBenchmark.latency),
  ("json", HTTPBenchmark.json), ("scale", ScaleBenchmark.run), ("push", PushBenchmark.run),
  ("outbox", OutboxBenchmark.run), ("transfers", TransferBenchmark.run),
  ("images", ImageBenchmark.run),
]
try await Isolated.runIfAsked()
let wanted = CommandLine.arguments.dropFirst()
guard wanted.allSatisfy(benchmarks.map(\.name).contains) else {
  print("usage: Benchmarks [\(benchmarks.map(\.name).joined(separator: " | "))]...")
  exit(2)
}
for benchmark in benchmarks where wanted.isEmpty || wanted.contains(benchmark.name) {
  try await benchmark.run()
  fflush(nil)
}
#endif
