# Everything is installed into .venv and built in build/. Nothing needs root.
PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo build test test-slow dist generate lint format clean

demo: build
	$(VENV)/bin/inferometer run examples/models/convnet.onnx

build: $(VENV)/.build $(VENV)/.runtimes
	test -f build/build.ninja || cmake -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$(CURDIR)/$(VENV)" -DINFEROMETER_TESTS=ON
	cmake --build build --target $(TARGETS) install

# Tests spend about half of their time waiting, so it takes two workers to keep a CPU busy.
TEST_WORKERS ?= $(shell n=$$(nproc); echo $$((n < 4 ? 2 * n : 8)))

test: TARGETS := test-programs
test: build $(VENV)/.test $(VENV)/.lint
	build/bin/unit_tests
	$(VENV)/bin/python -m pytest -n $(TEST_WORKERS) --dist loadfile --durations 10 -m "not slow"

test-slow: build $(VENV)/.test
	$(VENV)/bin/python -m pytest -n 2 --dist loadfile -m slow

ARCHITECTURES ?= x86_64 aarch64

dist: $(VENV)/.dist
	$(VENV)/bin/python tools/dist.py $(ARCHITECTURES)

generate: TARGETS := describe
generate: build $(VENV)/.lint
	$(VENV)/bin/python tools/generate.py build/bin/describe

SOURCES = $(shell find include src tests examples bench tools -name '*.[ch]pp' -o -name '*.c')

lint: $(VENV)/.lint $(VENV)/.test build
	clang-format --dry-run -Werror $(SOURCES)
	ruff format --check
	ruff check
	mypy
	.ci/tidy

format: $(VENV)/.lint
	clang-format -i $(SOURCES)
	ruff format

clean:
	rm -rf build dist $(VENV)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet 'pip>=25.1'

# One stamp for each dependency group of pyproject.toml.
$(VENV)/.%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --group $*
	touch "$@"
