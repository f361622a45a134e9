PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test check lint bench

run: $(VENV)/.app
	$(BIN)/dpsurvey serve --demo $(ARGS)

test: $(VENV)/.tools
	$(BIN)/pytest -n auto $(ARGS)

check: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto -m "not slow" $(ARGS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.tools
	@$(BIN)/python -m benchmarks.serving $(ARGS)

$(VENV)/.app: pyproject.toml requirements-run.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements-run.txt
	touch $@

$(VENV)/.tools: $(VENV)/.app requirements.txt
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@
