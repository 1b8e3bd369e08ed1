import TideoverSupport

/// How urgent a command is. Within one priority, commands start in the order they were submitted.
public struct Priority: RawRepresentable, Sendable, Hashable, Comparable {
  /// The rank; higher starts sooner.
  public let rawValue: Int

  /// Makes a priority of any rank.
  public init(rawValue: Int) { self.rawValue = rawValue }

  /// For prefetching.
  public static let low: Priority = Priority(rawValue: -100)
  /// The default.
  public static let normal: Priority = Priority(rawValue: 0)
  /// For what the user is looking at.
  public static let high: Priority = Priority(rawValue: 100)

  /// Orders by rank.
  public static func < (lhs: Priority, rhs: Priority) -> Bool { lhs.rawValue < rhs.rawValue }
}

/// How one command is scheduled, checked and recovered.
public struct CommandOptions: Sendable {
  /// How urgent it is.
  public var priority: Priority = .normal
  /// Whether the user is waiting. An implicit command never prompts, and fails after a bounded wait.
  public var isExplicit: Bool = true
  /// The time allowed for each attempt, in place of the queue's.
  ///
  /// It is a hard limit, however steadily the reply is arriving. Only for a streamed body does it count stalls.
  public var timeout: Duration? {
    get { rare?.value.timeout }
    set { change { $0.timeout = newValue } }
  }
  /// The time allowed from submission to completion, including waiting and the device's sleep.
  public var deadline: Duration? {
    get { rare?.value.deadline }
    set { change { $0.deadline = newValue } }
  }
  /// Whether sending it twice is harmless; nil leaves that to the method and to ``idempotency``.
  public var isRepeatable: Bool?
  /// Declares that the request changes nothing although its method could, as with a search or a GraphQL query by POST.
  ///
  /// It is then repeatable and never in doubt, invalidates nothing, and is cached by its body. Setting ``isRepeatable``
  /// to false overrules this.
  public var isRead: Bool = false
  /// Names for what a read holds or a write changes, such as `notes` and `note 7`.
  ///
  /// A write that has succeeded, or may have, makes every read with one of its topics stale, in the cache and on screen.
  /// Topics are matched whole, among the queues of one recovery center.
  public var topics: Set<String> {
    get { rare?.value.topics ?? [] }
    set { change { $0.topics = newValue } }
  }
  /// Declares that the endpoint honours idempotency keys, which makes a write repeatable.
  public var idempotency: Idempotency? {
    get { rare?.value.idempotency }
    set { change { $0.idempotency = newValue } }
  }
  /// The statuses that count as success. A redirect status in this set is not followed.
  public var acceptedStatuses: Set<Int> {
    get { rare?.value.acceptedStatuses ?? Self.successes }
    set { change { $0.acceptedStatuses = newValue } }
  }
  /// Whether it waits for the queue's credentials and carries them, when it goes to their origin.
  public var requiresSignIn: Bool = true
  /// Whether the queue's envelope applies to its reply.
  public var usesEnvelope: Bool = true
  /// Whether it may use cellular data or a hotspot; if not, it waits for another network.
  public var allowsExpensiveNetwork: Bool = true
  /// Whether it may run in Low Data Mode; if not, it waits for another network.
  public var allowsConstrainedNetwork: Bool = true
  /// Whether a write may fetch its result from another origin after a 302 or 303.
  public var fetchesResultFromOtherOrigins: Bool = false
  /// Whether an HTML page that a write is redirected to shows that it succeeded.
  ///
  /// Such a page may be a login form, so by default a command that does not look at its reply is left `unknown`.
  public var acceptsPageAfterRedirect: Bool = false
  /// The largest reply to hold in memory, in place of the queue's limit.
  public var maxBodyBytes: Int? {
    get { rare?.value.maxBodyBytes }
    set { change { $0.maxBodyBytes = newValue } }
  }
  /// A listener that takes this command's incidents in place of the recovery center's.
  public var listener: RecoveryListener? {
    get { rare?.value.listener }
    set { change { $0.listener = newValue } }
  }
  /// The type of this command's error bodies, in place of the queue's ``Coder/errorBody``.
  public var errorBody: (any (Decodable & Sendable).Type)? {
    get { rare?.value.errorBody }
    set { change { $0.errorBody = newValue } }
  }

  /// What finds an error in the reply's body, in place of the queue's envelope.
  var errorReader: StatedError.Reader? {
    get { rare?.value.errorReader }
    set { change { $0.errorReader = newValue } }
  }
  /// Text to keep out of error messages, such as a password in the body.
  var secrets: [String] {
    get { rare?.value.secrets ?? [] }
    set { change { $0.secrets = newValue } }
  }
  /// What other modules have set. The core only looks there for makers of stages.
  package var settings: TypedBag {
    get { rare?.value.settings ?? TypedBag() }
    set { change { $0.settings = newValue } }
  }

  /// What most commands leave alone, and so should not pay to copy.
  private struct Rare {
    var timeout: Duration?
    var deadline: Duration?
    var maxBodyBytes: Int?
    var listener: RecoveryListener?
    var idempotency: Idempotency?
    var acceptedStatuses: Set<Int>?
    var errorBody: (any (Decodable & Sendable).Type)?
    var errorReader: StatedError.Reader?
    var secrets: [String] = []
    var topics: Set<String> = []
    var settings: TypedBag = TypedBag()
  }

  private static let successes: Set<Int> = Set(200...299)

  private var rare: Box<Rare>?

  /// Makes the default options.
  public init() {}

  /// Makes the default options, with these ``topics``.
  public init(topics: Set<String>) { self.topics = topics }

  /// Whether a request with this method may change something.
  package func isWrite(_ method: HTTPMethod) -> Bool { (method.isWrite && !isRead) || isRepeatable == false }

  /// A queue's coder as it applies to a command with these options.
  package func adapt(_ coder: Coder) -> Coder {
    var coder = coder
    if !usesEnvelope { coder.envelope = nil }
    if let errorBody { coder.errorBody = errorBody }
    return coder
  }

  package func accepts(_ status: Int) -> Bool {
    rare?.value.acceptedStatuses?.contains(status) ?? (200...299).contains(status)
  }

  private mutating func change(_ body: (inout Rare) -> Void) {
    var value = rare?.value ?? Rare()
    body(&value)
    rare = Box(value)
  }
}
