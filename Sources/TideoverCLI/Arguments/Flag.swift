/// One option of the command line.
struct Flag: Sendable, Hashable {
  let name: String
  var short: String?
  /// What its value is called, or nil if it takes none.
  var value: String?
  var repeats: Bool = false
  let help: String

  static let help: Flag = Flag(name: "--help", short: "-h", help: "Show this help")
  static let version: Flag = Flag(name: "--version", help: "Show the version")

  static let timeout: Flag = Flag(
    name: "--timeout", value: "S", help: "Seconds for each attempt (20, and more while it moves)")
  static let deadline: Flag = Flag(name: "--deadline", value: "S", help: "Seconds for the whole run")
  static let concurrency: Flag = Flag(name: "--concurrency", value: "N", help: "Commands in flight (8)")
  static let keyed: Flag = Flag(name: "--keyed", help: "The server honours Idempotency-Key")
  static let envelope: Flag = Flag(name: "--envelope", help: "Replies use the error / data envelope")
  static let maxBody: Flag = Flag(name: "--max-body", value: "BYTES", help: "Limit on a reply held in memory (64 MiB)")
  static let cacert: Flag = Flag(name: "--cacert", value: "FILE", help: "Trust this authority, and no other")
  static let tokenURL: Flag = Flag(name: "--token-url", value: "URL", help: "The OAuth 2 token endpoint")
  static let clientID: Flag = Flag(name: "--client-id", value: "ID", help: "The OAuth 2 client")
  static let credentials: Flag = Flag(
    name: "--credentials", value: "FILE", help: "JSON with access_token and refresh_token; rewritten after a refresh")
  static let events: Flag = Flag(name: "--events", value: "FILE", help: "Write each incident as JSON Lines")
  static let verbose: Flag = Flag(name: "--verbose", short: "-v", help: "Tell of each attempt and wait, with no secret")
  static let har: Flag = Flag(name: "--har", value: "FILE", help: "Write every exchange as HAR 1.2, with no secret")
  static let base: Flag = Flag(name: "--base", value: "URL", help: "The URL that paths are appended to")

  /// The flags of every command that makes requests.
  static let network: [Flag] = [
    timeout, deadline, concurrency, keyed, envelope, maxBody, cacert, tokenURL, clientID, credentials, events, verbose,
    har,
  ]
}
