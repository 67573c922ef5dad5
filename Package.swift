// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "DocPackage",
    platforms: [.macOS(.v15), .iOS(.v18)],
    products: [
        .library(name: "DocPackage", targets: ["DocPackage"]),
        .executable(name: "docpkg", targets: ["docpkg"]),
    ],
    targets: [
        .target(name: "CSystem", linkerSettings: [.linkedLibrary("nettle", .when(platforms: [.linux]))]),
        .target(name: "CText", linkerSettings: [.linkedLibrary("iconv", .when(platforms: [.macOS, .iOS]))]),
        .systemLibrary(
            name: "CArchive", pkgConfig: "libarchive", providers: [.apt(["libarchive-dev"]), .brew(["libarchive"])]),
        .systemLibrary(name: "CZlib", pkgConfig: "zlib", providers: [.apt(["zlib1g-dev"])]),
        .target(name: "CDeflate"),
        .target(name: "CArchiveLoader", dependencies: ["CArchive"]),
        .target(name: "DocPackage", dependencies: ["CSystem", "CText", "CArchive", "CZlib", "CDeflate"]),
        .executableTarget(name: "docpkg", dependencies: ["DocPackage", "CArchiveLoader"]),
        .testTarget(name: "DocPackageTests", dependencies: ["DocPackage", "docpkg"]),
    ],
    swiftLanguageModes: [.v6]
)
