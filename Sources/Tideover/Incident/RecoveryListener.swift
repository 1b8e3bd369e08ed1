import Foundation

/// Deals with incidents for the commands that name it. Commands that share a listener share its incidents.
public final class RecoveryListener: Sendable {
  /// A listener's function. It is cancelled if the incident clears by itself.
  ///
  /// Throwing counts as ``Incident/Answer/cancel``, except that a rejected login asks again.
  public typealias Handler = @Sendable (Incident) async throws -> Incident.Answer

  /// Unlike its address, this is never given to a later listener.
  typealias ID = UUID

  let id: ID = ID()
  let kinds: Set<IncidentKind>
  let handler: Handler

  /// Makes a listener for some kinds of incident; the rest go to the recovery center's listeners.
  public init(for kinds: Set<IncidentKind>, _ handler: @escaping Handler) {
    self.kinds = kinds
    self.handler = handler
  }
}
