import Dispatch
import Tideover

/// Moves the decoding of an image, which is slow, off the threads that other commands' tasks share.
struct DecodingStage: CommandStage, StageMaker {
  let decodeQueue: DispatchQueue?

  var position: Int { 400 }

  func makeStage(for command: any SubmittedCommand) -> (any CommandStage)? { self }
}
