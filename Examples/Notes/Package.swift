// swift-tools-version: 6.0
import PackageDescription

func tideover(_ names: String...) -> [Target.Dependency] { names.map { .product(name: $0, package: "Tideover") } }

let package = Package(
  name: "Notes",
  platforms: [.iOS(.v16), .macOS(.v13)],
  products: [
    .library(name: "NotesViews", targets: ["NotesViews"]),
    .library(name: "NotesServer", targets: ["NotesServer"]),
    .executable(name: "notes", targets: ["NotesTerminal"]),
  ],
  dependencies: [.package(name: "Tideover", path: "../..")],
  targets: [
    .target(
      name: "NotesKit",
      dependencies: tideover("Tideover", "TideoverCache", "TideoverLive", "TideoverOutbox", "TideoverUI")),
    .target(name: "NotesServer", dependencies: tideover("Tideover", "TideoverTesting")),
    .target(name: "NotesViews", dependencies: ["NotesKit"]),
    .executableTarget(name: "NotesTerminal", dependencies: ["NotesKit", "NotesServer"]),
  ]
)
