PYTHON ?= python3
BIN := .venv/bin
APP := .venv/.app-installed
TOOLS := .venv/.tools-installed

# Where the real harnesses are installed, and the lab that runs them with no network. Neither may be under /home.
HARNESSES ?= .harnesses
LAB ?= ../shared/lab
NPM_HARNESSES := $(HARNESSES)/npm/package-lock.json
PIP_HARNESSES := $(HARNESSES)/py/bin/dsh

# Where the benchmarks keep their workloads and the programs that they compare with, and what writes the workloads.
BENCHMARKS ?= .benchmarks
WORKLOAD ?= ../shared/workload
PEERS := $(BENCHMARKS)/peers/bin

.PHONY: demo test lint screenshots benchmarks harnesses test-harnesses

demo: $(APP)
	$(BIN)/nanotui demo

test: $(TOOLS)
	$(BIN)/pytest -q -n auto

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: $(TOOLS)
	$(BIN)/python -m tests.ui.screenshots

benchmarks: $(TOOLS) $(PEERS)/tl
	$(BIN)/python -m tests.benchmarks --generator $(WORKLOAD) --data $(BENCHMARKS) --peers $(PEERS) $(ONLY)

harnesses: $(NPM_HARNESSES) $(PIP_HARNESSES)

test-harnesses: $(TOOLS) harnesses
	tests/harnesses/in-lab $(LAB) $(HARNESSES) $(BIN)/pytest tests/harnesses $(PYTEST_ARGS)

$(PEERS)/tl:
	$(PYTHON) -m venv $(BENCHMARKS)/peers
	$(PEERS)/pip install -q -r tests/benchmarks/requirements.txt

$(NPM_HARNESSES):
	mkdir -p $(@D)
	cp tests/harnesses/package.json $(@D)
	npm install --no-audit --no-fund --prefix $(@D)

$(PIP_HARNESSES):
	$(PYTHON) -m venv $(HARNESSES)/py
	$(HARNESSES)/py/bin/pip install -q -r tests/harnesses/requirements.txt

$(APP): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

$(TOOLS): $(APP) requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
