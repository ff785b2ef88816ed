PYTHON ?= python3
BIN := .venv/bin

.PHONY: install embedder reference demo test test-slow lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "eca needs Python 3.11 or newer: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

embedder: install
	$(BIN)/python -c 'from eca.memory.search.embedder import Embedder; Embedder("default")'

reference: install
	$(BIN)/python -m tests.frontends.commands.test_reference

demo: install
	$(BIN)/eca demo

test: install
	$(BIN)/pytest --numprocesses $$(($$(getconf _NPROCESSORS_ONLN) * 2)) --dist worksteal \
		--ignore tests/llama --ignore tests/harbor --ignore tests/runners --ignore tests/acp # many wait on other processes

test-slow: install
	tests/llama/set-up
	tests/harbor/set-up
	tests/runners/set-up
	tests/acp/set-up
	tests/wheel
	$(BIN)/pytest --numprocesses 2 tests/llama tests/harbor tests/runners tests/acp

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
