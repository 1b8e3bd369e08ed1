import Foundation

/// The process's limit on open files and sockets. It is often 256 or 1,024, and tests in parallel hold about 700.
enum DescriptorLimit {
  /// Ample, and below the 10,240 that Darwin allows.
  private static let wanted: rlim_t = 8192

  /// Swift Testing has no step before all tests, so ``Folder`` calls this. Many tests make one as they start.
  static func raise() {
    #if os(Linux)
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    #else
    let resource: Int32 = RLIMIT_NOFILE
    #endif
    var limit = rlimit()
    guard getrlimit(resource, &limit) == 0, limit.rlim_cur < wanted else { return }
    limit.rlim_cur = min(wanted, limit.rlim_max)
    setrlimit(resource, &limit)
  }
}
