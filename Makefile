PYTHON ?= python3
VENV ?= .venv
EXAMPLE ?= examples/mandelbrot.py
# Passed on to pytest or to the benchmark command, as in: make bench ARGS="core --only warm"
ARGS ?=

BIN := $(VENV)/bin

.PHONY: demo test lint bench

demo: $(VENV)/installed
	@$(BIN)/python -m benchmarks.demo $(EXAMPLE)

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# An editable install copies the .pth file, so a change to it needs a new install too.
INSTALL_INPUTS := pyproject.toml $(wildcard src/*.pth)

$(VENV)/installed: $(INSTALL_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	@touch $@

$(VENV)/installed-%: $(INSTALL_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@
