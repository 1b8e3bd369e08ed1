# Each target installs the system packages that it needs, and says so.
STRICT := -Xswiftc -warnings-as-errors
SWIFT_CODE := Package.swift Sources Tests Benchmarks

.PHONY: build demo test lint format bench clean

build:
	@Scripts/install-packages build
	swift build -c release --product tide $(STRICT)

demo:
	@Scripts/install-packages build
	swift run tide demo

# The consumer test runs a build of its own, so it runs apart from the rest.
test:
	@Scripts/install-packages build test
	swift build --build-tests $(STRICT)
	swift test --skip-build --skip ConsumerTests
	swift test --skip-build --filter ConsumerTests

lint:
	@Scripts/install-packages lint
	swift format lint --strict --recursive --parallel $(SWIFT_CODE)
	shellcheck .ci/run Scripts/*

format:
	swift format --in-place --recursive --parallel $(SWIFT_CODE)

# `make bench ONLY=http` runs one group.
bench:
	@Scripts/install-packages build test
	swift run -c release $(STRICT) Benchmarks $(ONLY)

clean:
	rm -rf .build
