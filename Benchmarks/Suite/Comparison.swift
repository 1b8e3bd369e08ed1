import Foundation
import Tideover

extension [Double] {
  var median: Double { sorted()[count / 2] }
}

/// Runs contenders in turn, round after round, so that a noisy moment hurts them all alike.
struct Comparison {
  struct Contender {
    let name: String
    /// The time that the last turn reported for itself, where the clock here would count a process's start too.
    var ownSeconds: () -> Double? = { nil }
    /// Does the work once, and returns how many units it did.
    let run: () async throws -> Int
  }

  let title: String
  let unit: String
  var rounds: Int = 7
  /// Runs after each turn, off the clock.
  var cleanUp: () -> Void = {}

  /// Prints each contender's median rate, spread and CPU time, and the medians of its ratios to the last one's turn in
  /// the same round.
  ///
  /// Returns each contender's rate in each round.
  @discardableResult
  func run(_ contenders: [Contender]) async throws -> [[Double]] {
    var samples: [[(rate: Double, cpu: Double)]] = contenders.map { _ in [] }
    for _ in 0..<rounds {
      for (index, contender) in contenders.enumerated() {
        let start = ContinuousClock.now
        let cpu = Self.cpuSeconds
        let count = Double(try await contender.run())
        samples[index].append(
          (count / (contender.ownSeconds() ?? (ContinuousClock.now - start).seconds), (Self.cpuSeconds - cpu) / count))
        cleanUp()
      }
    }
    guard let peer = samples.last else { return [] }
    print("\n\(title)\n\n| | \(unit)/s | Range | CPU each | Speed ratio | CPU ratio |\n|---|---|---|---|---|---|")
    for (contender, own) in zip(contenders, samples) {
      let rates = own.map(\.rate).sorted()
      let figures = String(
        format: (rates[0] < 100 ? "%.1f | %.1f to %.1f" : "%.0f | %.0f to %.0f") + " | %.0f µs | %.3g | %.3g",
        rates.median, rates[0], rates[rounds - 1], own.map(\.cpu).median * 1e6,
        zip(own, peer).map { $0.rate / $1.rate }.median, zip(own, peer).map { $0.cpu / $1.cpu }.median)
      print("| \(contender.name) | \(figures) |")
    }
    return samples.map { $0.map(\.rate) }
  }

  /// Runs `body` `count` times from `width` tasks, and returns `count`.
  static func repeating(_ count: Int, width: Int, _ body: @escaping @Sendable (Int) async throws -> Void) async throws
    -> Int
  {
    try await withThrowingTaskGroup(of: Void.self) { group in
      for worker in 0..<width {
        group.addTask { for index in stride(from: worker, to: count, by: width) { try await body(index) } }
      }
      try await group.waitForAll()
    }
    return count
  }

  /// The process's own time and that of the children which it has waited for.
  static var cpuSeconds: Double {
    [0, -1].reduce(0) { total, who in
      var usage = rusage()
      getrusage(.init(who), &usage)
      return [usage.ru_utime, usage.ru_stime].reduce(total) { $0 + Double($1.tv_sec) + Double($1.tv_usec) / 1e6 }
    }
  }
}
