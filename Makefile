PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench

run: $(VENV)/.installed
	$(BIN)/dpsurvey serve --demo $(ARGS)

test: $(VENV)/.installed
	$(BIN)/pytest -n auto $(ARGS)

bench: $(VENV)/.installed
	@$(BIN)/python -m benchmarks.serving $(ARGS)

lint: $(VENV)/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(BIN)/pip install --quiet -e ".[lint]"
	touch $@
