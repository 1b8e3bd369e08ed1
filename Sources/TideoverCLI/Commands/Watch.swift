import Tideover

extension Flag {
  static let host: Flag = Flag(name: "--host", value: "NAME", help: "Also say whether this host is reachable")
  static let jsonOutput: Flag = Flag(name: "--json", help: "Print JSON Lines")
}

extension Subcommand {
  static let watch: Subcommand = Subcommand(
    name: "watch", summary: "Print the state of the network, now and as it changes", flags: [.host, .jsonOutput]
  ) { arguments in
    let host = arguments[.host]
    if let host, host.isEmpty || host.contains(where: { $0 == "/" || $0.isWhitespace }) {
      throw UsageError("--host needs a host name or address, such as example.com")
    }
    let connectivity = SystemConnectivity.shared
    let watching = Task {
      var last: NetworkReport?
      for await status in connectivity.updates {
        var report = NetworkReport(status, host: host)
        if let host { report.reachable = await connectivity.isReachable(host) }
        guard report != last else { continue }
        last = report
        if arguments.has(.jsonOutput) { Console.output(json: report) } else { Console.output(report.text) }
        if Console.didLoseOutput { return }
      }
    }
    let interrupts = Interrupts { watching.cancel() }
    await watching.value
    return withExtendedLifetime(interrupts) { .succeeded }
  }
}

private struct NetworkReport: Encodable, Equatable {
  let online: Bool
  let interface: String?
  let expensive: Bool
  let constrained: Bool
  let host: String?
  var reachable: Bool?

  init(_ status: NetworkStatus, host: String?) {
    online = status.isOnline
    interface = status.interface?.description
    expensive = status.isExpensive
    constrained = status.isConstrained
    self.host = host
  }

  var text: String {
    let parts = [
      online ? "online" : "offline", interface, expensive ? "expensive" : nil, constrained ? "constrained" : nil,
      host.map { "\($0) is \(reachable == true ? "reachable" : "unreachable")" },
    ]
    return parts.compactMap { $0 }.joined(separator: ", ")
  }
}
