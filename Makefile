# Each target installs the system packages that it needs, and says so.
STRICT := -Xswiftc -warnings-as-errors
SWIFT_CODE := Package.swift Sources Tests Benchmarks
PYTHON_TOOLS := .build/python/installed

.PHONY: build demo test simulate lint format bench clean

build:
	@Scripts/install-packages build
	swift build -c release --product tide $(STRICT)

demo:
	@Scripts/install-packages build
	swift run tide demo

# The simulation and the consumer test keep every core busy, so they run apart from the rest.
test: $(PYTHON_TOOLS)
	@Scripts/install-packages build test
	swift build --build-tests $(STRICT)
	swift test --skip-build --skip ConsumerTests --skip SimulationTests
	swift test --skip-build --filter SimulationTests
	swift test --skip-build --filter ConsumerTests

# `make simulate SEEDS=1 FIRST_SEED=42` repeats one seed.
SEEDS ?= 1000000
FIRST_SEED ?= 0
simulate:
	@Scripts/install-packages build
	TIDEOVER_LIBRARIES_ONLY=1 TIDEOVER_SEEDS=$(SEEDS) TIDEOVER_FIRST_SEED=$(FIRST_SEED) \
		swift test -c release -Xswiftc -enable-testing \
		--scratch-path .build/simulation --filter SimulationTests

$(PYTHON_TOOLS): Tests/Python/requirements.txt
	@Scripts/install-packages python
	/usr/bin/python3 -m venv .build/python
	.build/python/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

lint: $(PYTHON_TOOLS)
	@Scripts/install-packages lint
	swift format lint --strict --recursive --parallel $(SWIFT_CODE)
	shellcheck .ci/run Scripts/* Tests/Tools/*
	.build/python/bin/ruff check --no-cache --quiet Tests

format:
	swift format --in-place --recursive --parallel $(SWIFT_CODE)

# `make bench ONLY=http` runs one group.
bench:
	@Scripts/install-packages build test
	swift run -c release $(STRICT) Benchmarks $(ONLY)

clean:
	rm -rf .build
