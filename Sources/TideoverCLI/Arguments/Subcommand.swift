/// One thing that `tide` can do, with its help.
struct Subcommand: Sendable {
  let name: String
  var operands: [String] = []
  let summary: String
  var flags: [Flag] = []
  var notes: String?
  let run: @Sendable (Arguments) async throws -> ExitStatus

  var words: [String] { name.split(separator: " ").map(String.init) }

  var help: String {
    let rows = (flags + [.help]).map { flag in
      ([flag.short.map { $0 + "," }, flag.name, flag.value].compactMap { $0 }.joined(separator: " "), flag.help)
    }
    return ["usage: tide \(usage) [flags]", summary + ".", Self.table(rows), notes].compactMap { $0 }
      .joined(separator: "\n\n")
  }

  static func overview(of subcommands: [Subcommand]) -> String {
    """
    usage: tide COMMAND [flags]
           tide --version

    \(table(subcommands.map { ($0.usage, $0.summary) }))

    Every command has --help. Exit codes: 0 all succeeded, 1 something failed, 2 bad usage or input,
    3 some write's outcome is unknown.
    """
  }

  func check(_ arguments: Arguments) throws {
    if let stray = arguments.given.first(where: { given in !flags.contains { $0.name == given.name } }) {
      throw UsageError("\(name) does not take \(stray.name); see tide \(name) --help")
    }
    let count = arguments.operands.count
    guard count != operands.count else { return }
    throw UsageError(
      "\(count < operands.count ? "missing " + operands[count] : "too many arguments"); usage: tide \(usage)")
  }

  private var usage: String { ([name] + operands).joined(separator: " ") }

  private static func table(_ rows: [(String, String)]) -> String {
    let width = rows.map(\.0.count).max() ?? 0
    return rows.map { "  \($0)\(String(repeating: " ", count: width - $0.count))  \($1)" }.joined(separator: "\n")
  }
}
