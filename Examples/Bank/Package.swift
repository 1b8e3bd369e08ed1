// swift-tools-version: 6.0
import PackageDescription

func tideover(_ names: String...) -> [Target.Dependency] { names.map { .product(name: $0, package: "Tideover") } }

let package = Package(
  name: "Bank",
  platforms: [.iOS(.v16), .macOS(.v13)],
  products: [
    .library(name: "BankViews", targets: ["BankViews"]),
    .executable(name: "bank", targets: ["BankTerminal"]),
  ],
  dependencies: [.package(name: "Tideover", path: "../..")],
  targets: [
    .target(
      name: "BankKit",
      dependencies: tideover("Tideover", "TideoverCache", "TideoverImages", "TideoverOutbox", "TideoverUI")),
    .target(name: "BankServer", dependencies: tideover("Tideover", "TideoverTesting")),
    .target(name: "BankViews", dependencies: ["BankKit", "BankServer"]),
    .executableTarget(name: "BankTerminal", dependencies: ["BankKit", "BankServer"]),
  ]
)
