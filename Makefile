PYTHON ?= python3
BIN := .venv/bin
# Extra arguments for pytest. CI passes none, and so runs the slow tests too.
PYTEST_ARGS ?= -m "not slow"

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/ray-buddha demo

test: lint
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
