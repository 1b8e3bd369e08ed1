/// The figures that recovery works by.
public struct RecoveryPolicy: Sendable {
  /// Trouble shorter than this never reaches a listener.
  public var gracePeriod: Duration = .seconds(2)
  /// The longest pause between probes of an origin that is down, and between a command's own retries.
  public var maxProbeInterval: Duration = .seconds(3)
  /// The longest pause between probes that would each risk an unrepeatable write.
  public var maxWriteProbeInterval: Duration = .seconds(300)
  /// How long a command is retried for trouble of its own, such as a 500, before it fails.
  public var commandRetryTime: Duration = .seconds(10)
  /// How many damaged replies a command may get before it fails.
  public var maxDamagedReplies: Int = 8
  /// How many retries a second each endpoint gets while nothing succeeds there. Each success adds two.
  public var retriesPerSecond: Int = 10
  /// How long explicit commands wait on an incident that has no listener.
  public var maxWaitWithoutListener: Duration = .seconds(60)
  /// How long explicit commands wait on an incident that has a listener; nil is for as long as it likes.
  public var maxWaitWithListener: Duration?
  /// How long implicit commands wait on any trouble.
  public var maxImplicitWait: Duration = .seconds(30)

  /// Makes the default policy.
  public init() {}
}
