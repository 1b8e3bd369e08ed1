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
