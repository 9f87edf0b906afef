PYTHON ?= python3
BIN := .venv/bin
# Container images often set this, and then every server, worker and test process compiles the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint browser-test benchmark

run: .venv/installed
	$(BIN)/guanchao serve $(ARGS)

# Ordering the files by test count would run the slowest ones last, while one process is idle.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs chromium on the PATH.
browser-test: .venv/installed-dev
	$(BIN)/pytest -m browser --numprocesses 2 --dist loadfile $(ARGS)

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt constraints.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: requirements.txt constraints.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
