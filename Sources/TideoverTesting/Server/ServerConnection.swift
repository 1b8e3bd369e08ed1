import Foundation
import Tideover
import TideoverSupport

/// One accepted socket, read and written with blocking calls by one thread.
final class ServerConnection {
  private static let maxLineBytes: Int = 1 << 20

  private let descriptor: Int32
  private var buffer: [UInt8] = []

  init(_ descriptor: Int32) { self.descriptor = descriptor }

  /// The next request, with its path as the URL; nil once the client has closed, or sent something else.
  func readRequest() -> HTTPRequest? {
    guard let start = readLine()?.split(separator: " "), start.count == 3 else { return nil }
    var request = HTTPRequest(HTTPMethod(rawValue: String(start[0])), String(start[1]))
    while true {
      guard let line = readLine() else { return nil }
      guard let colon = line.firstIndex(of: ":") else { break }
      request.headers.add(String(line[..<colon]), line[line.index(after: colon)...].withoutBlanks)
    }
    if request.headers["Expect"] == "100-continue" { _ = write(Data("HTTP/1.1 100 Continue\r\n\r\n".utf8)) }
    let length = request.headers["Content-Length"].flatMap(Int.init) ?? 0
    guard let body = request.headers["Transfer-Encoding"] == "chunked" ? readChunks() : read(length) else { return nil }
    if !body.isEmpty { request.body = .data(body, contentType: request.headers["Content-Type"]) }
    return request
  }

  func write(_ data: Data) -> Bool {
    data.withUnsafeBytes { bytes in
      var offset = 0
      while offset < bytes.count {
        let count = send(descriptor, bytes.baseAddress?.advanced(by: offset), bytes.count - offset, Socket.sendFlags)
        guard count > 0 || errno == EINTR else { return false }
        offset += max(count, 0)
      }
      return true
    }
  }

  func waitForClose() { while fill() { buffer = [] } }

  private func readChunks() -> Data? {
    var body = Data()
    while let size = readLine().flatMap({ Int($0, radix: 16) }), let chunk = read(size), readLine() != nil {
      if size == 0 { return body }
      body += chunk
    }
    return nil
  }

  private func readLine() -> String? {
    while true {
      if let end = buffer.firstIndex(of: 0x0A) {
        defer { buffer.removeFirst(end + 1) }
        return String(decoding: buffer[..<end].prefix { $0 != 0x0D }, as: UTF8.self)
      }
      guard buffer.count < Self.maxLineBytes, fill() else { return nil }
    }
  }

  private func read(_ count: Int) -> Data? {
    guard count >= 0 else { return nil }
    while buffer.count < count { guard fill() else { return nil } }
    defer { buffer.removeFirst(count) }
    return Data(buffer[..<count])
  }

  private func fill() -> Bool {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 64 << 10) { piece in
      let count = recv(descriptor, piece.baseAddress, piece.count, 0)
      if count > 0 { buffer += piece[..<count] }
      return count > 0 || (count < 0 && errno == EINTR)
    }
  }
}
