/// One queue's slots, and who wants them.
struct QueueSlots {
  /// An endpoint that fails or hangs gets one slot in this many: enough to notice its recovery, and little to miss.
  private static let slotsPerSickSlot: Int = 4

  /// The request that probes this queue's origin at no risk, if the app gave one.
  let healthCheck: CommandSpec?
  let account: AccountID?
  var limit: Int
  var isPaused: Bool = false
  var inUse: Int = 0
  /// The number of unfinished commands that the user is waiting for.
  var activity: Int = 0
  /// Every unfinished command.
  var members: Heap<CommandID> = Heap()
  /// The groups that have a command free to start, by that command's rank.
  var openGroups: Heap<GroupID> = Heap()
  /// The origins whose probe is due, and needs a slot here.
  var probeWaiters: Worklist<OriginID> = Worklist()
  /// The commands whose attempts hold a slot and have stalled, oldest first.
  var stalled: [CommandID] = []
  /// The command that has been told to give its slot back. One at a time is, so that no more are cut than needed.
  var yielding: CommandID?

  var hasFreeSlot: Bool { inUse < limit }

  /// How many slots an endpoint that fails or hangs may keep.
  var sickShare: Int { max(limit / Self.slotsPerSickSlot, 1) }
}

/// What one queue has in flight at one origin.
struct OriginLoad {
  var byEndpoint: [Endpoint: Int] = [:]
  /// How many slots an endpoint that fails may use.
  var sickShare: Int = 1

  var total: Int { byEndpoint.values.reduce(0, +) }
}
