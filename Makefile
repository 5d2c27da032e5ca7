PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmarks

demo: .venv/product
	$(BIN)/fairfront search

test: lint
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/benchmarks
	$(BIN)/python -m benchmarks $(FAIRFRONT_DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/test .venv/benchmarks: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$(@F)]'
	touch $@ .venv/product
