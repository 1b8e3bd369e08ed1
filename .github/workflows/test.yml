name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: swift:6.3-bookworm
      # The tests make network namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: apt-get update && apt-get install --yes make && git config --global --add safe.directory "$PWD"
      - run: make lint test test-sample check-ios check-oldest-swift check-api docs check-package tsan

  workflow:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.7

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: swift test --no-parallel
      - run: swift build --package-path Examples/Bank

  ios:
    runs-on: macos-15
    timeout-minutes: 45
    env:
      TIDEOVER_LIBRARIES_ONLY: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Test on the first iPhone simulator
        run: |
          device=$(xcrun simctl list devices available --json |
            jq -r '[.devices[][] | select(.name | startswith("iPhone"))][0].udid')
          xcodebuild test -scheme Tideover-Package -destination "platform=iOS Simulator,id=$device"

  platforms:
    runs-on: macos-15
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # Xcode_16 is 16.0, which has the oldest Swift that is supported. Xcode is the runner's default.
        xcode: [Xcode_16, Xcode]
        platform: [iOS, macOS, "macOS,variant=Mac Catalyst", tvOS, visionOS, watchOS]
    env:
      DEVELOPER_DIR: /Applications/${{ matrix.xcode }}.app/Contents/Developer
      PLATFORM: ${{ matrix.platform }}
      TIDEOVER_LIBRARIES_ONLY: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Install the platform, which a runner has only for its newest versions of Xcode
        if: ${{ !startsWith(matrix.platform, 'macOS') }}
        run: xcrun simctl list >/dev/null && xcodebuild -downloadPlatform "$PLATFORM"
      - name: Build the libraries, as an app extension would
        run: |
          xcodebuild build -scheme Tideover-Package -destination "generic/platform=$PLATFORM" \
            APPLICATION_EXTENSION_API_ONLY=YES
      - name: Build the Notes app
        if: matrix.platform == 'iOS'
        run: |
          xcodebuild build -project Examples/Notes/App/NotesApp.xcodeproj -scheme NotesApp \
            -destination generic/platform=iOS CODE_SIGNING_ALLOWED=NO
