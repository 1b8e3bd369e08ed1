import TideoverSupport

/// Carries out a queue's health check, each time the scheduler uses it as a probe.
final class HealthCheckWork: Work {
  private let plan: Plan
  private let pipeline: Pipeline
  private let engine: Engine
  private let tasks: Locked<[Int: Task<Void, Never>]> = Locked([:])

  init(plan: Plan, pipeline: Pipeline, engine: Engine) {
    self.plan = plan
    self.pipeline = pipeline
    self.engine = engine
  }

  var subject: (any Sendable)? { nil }

  func perform(_ action: Scheduler.JobAction, for job: Job) {
    switch action {
    case .start(let ticket):
      let task = Task.detached { [self] in
        let setting = Exchange.Setting(ticket, for: job, engine: engine)
        let exchange = Exchange(plan, pipeline: pipeline, setting: setting)
        let verdict: Judge.Verdict<Scheduler.Delivered>
        do {
          verdict = exchange.verdict(on: try await exchange.perform(), coder: pipeline.coder) { _ in {} }
        } catch {
          verdict = exchange.verdict(on: error)
        }
        let result: Scheduler.AttemptResult =
          switch verdict {
          case .success(let output): .success(output)
          case .failure(let diagnosis): .failure(diagnosis)
          }
        engine.send(.attemptEnded(job, serial: ticket.serial, result))
      }
      tasks.withLock { $0[job.id] = task }
    case .interrupt, .finish:
      tasks.withLock { $0.removeValue(forKey: job.id) }?.cancel()
    default:
      break
    }
  }
}
