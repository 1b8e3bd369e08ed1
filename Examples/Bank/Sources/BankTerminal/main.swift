import BankKit
import BankServer
import Foundation

guard let terminal = Terminal() else {
  print("bank needs a terminal.")
  exit(2)
}
let folder = FileManager.default.temporaryDirectory.appendingPathComponent("bank-\(UUID().uuidString)")
do {
  let world = try World()
  let app = try await BankApp(api: world.api, folder: folder, transport: world, connectivity: world.network)
  await Controller(app: app, world: world, terminal: terminal).run()
  terminal.restore()
  try FileManager.default.removeItem(at: folder)
} catch {
  terminal.restore()
  print("bank: \(error)")
  exit(1)
}
