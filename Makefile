PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

# The tests start hundreds of interpreters, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
# pytest has a process for each core, which BLAS threads would only compete with.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test lint scoreboard

demo: $(VENV)/.runs
	$(BIN)/tosa-conformance generate --tier smoke -o output/smoke
	$(BIN)/tosa-conformance verify --suite output/smoke --backend builtin

# Many tests wait for a process or a time-out, so one more worker than cores keeps those busy.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(os.cpu_count() + 1)')

# LONG=1 adds the slow tests, such as the sweeps of whole tiers and real backends.
test: $(VENV)/.tests
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "not $(if $(LONG),short,long)"

lint: $(VENV)/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python scripts/format_specs.py --check
	scripts/typecheck

# Installs every real backend in an environment of its own, and runs it.
scoreboard: $(VENV)/.runs
	status=0; for script in scripts/backends/*.sh; do $$script || status=1; done; exit $$status
	$(BIN)/tosa-conformance report output/reports/*.jsonl --html output/scoreboard.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.tests: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@ $(VENV)/.runs
