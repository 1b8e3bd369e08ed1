import Foundation

/// A terminal that reports single keys, and is drawn a whole screen at a time.
@MainActor
struct Terminal {
  let keys: AsyncStream<Character>
  private var usual: termios = termios()

  init?() {
    guard isatty(STDOUT_FILENO) == 1, tcgetattr(STDIN_FILENO, &usual) == 0 else { return nil }
    var raw = usual
    raw.c_lflag &= ~tcflag_t(ECHO | ICANON | ISIG)
    tcsetattr(STDIN_FILENO, TCSANOW, &raw)
    let (keys, output) = AsyncStream.makeStream(of: Character.self)
    self.keys = keys
    Thread.detachNewThread {
      while case let data = FileHandle.standardInput.availableData, !data.isEmpty {
        // Arrows and the like arrive as Escape with more behind it.
        guard data.first != 0x1B || data.count == 1 else { continue }
        for key in String(decoding: data, as: UTF8.self) { output.yield(key) }
      }
      output.finish()
    }
    show("\u{1B}[?1049h\u{1B}[?25l")
  }

  func draw(_ lines: [String]) {
    show("\u{1B}[H" + lines.map { " " + $0 + "\u{1B}[K" }.joined(separator: "\r\n") + "\u{1B}[J")
  }

  func restore() {
    show("\u{1B}[?25h\u{1B}[?1049l")
    var mode = usual
    tcsetattr(STDIN_FILENO, TCSANOW, &mode)
  }

  private func show(_ text: String) { try? FileHandle.standardOutput.write(contentsOf: Data(text.utf8)) }
}

extension String {
  /// With the given SGR attributes, such as `1` for bold.
  func styled(_ codes: String) -> String { "\u{1B}[\(codes)m\(self)\u{1B}[0m" }

  func padded(to width: Int) -> String { self + String(repeating: " ", count: max(width - count, 0)) }
}
