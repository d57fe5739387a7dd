PYTHON ?= python3
BIN := .venv/bin
# Extra arguments for pytest. CI passes none, and so runs the slow tests too.
PYTEST_ARGS ?= -m "not slow"

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/ray-buddha demo

test: lint
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA holds the folders that docs/performance.md describes.
bench: .venv/installed
	@test -d "$(DATA)" || { echo "Name the photos: make bench DATA=FOLDER"; exit 1; }
	@$(BIN)/pip install --quiet --editable ".[bench]"
	@$(BIN)/ray-buddha train "$(DATA)/japan-statues/catalogue.csv" --to build/model --overwrite >&2
	@printf '| stage | ray-buddha | beside | ratio |\n|---|---|---|---|\n'
	@$(BIN)/python benchmarks/serving.py build/model "$(DATA)/japan-statues" "$(DATA)/large-photos"
	@$(BIN)/python benchmarks/bulk.py build/model "$(DATA)/undated-statues"
	@$(BIN)/python benchmarks/preparing.py "$(DATA)/floating-buddha" 490
	@$(BIN)/python benchmarks/preparing.py "$(DATA)/large-photos" 200
	@$(BIN)/python benchmarks/training.py "$(DATA)/floating-buddha"
	@for proxy in $(wildcard $(DATA)/age-proxy/paper-mix.csv); do $(BIN)/python benchmarks/training.py $$proxy; done
	@if command -v nvidia-smi >/dev/null; then $(BIN)/python benchmarks/step.py; fi

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
