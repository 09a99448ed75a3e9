PYTHON ?= python3
BIN := .venv/bin
APP := .venv/.app-installed
TOOLS := .venv/.tools-installed

.PHONY: demo test lint

demo: $(APP)
	$(BIN)/nanotui demo

test: $(TOOLS)
	$(BIN)/pytest -q -n auto

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(APP): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

$(TOOLS): $(APP) requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
