PYTHON ?= python3
DEVICE ?= cuda
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := -m pytest --numprocesses 2 --dist worksteal
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: report test test-all test-lowest lint docs gpu

report: .venv/.installed
	$(BIN)/gdverify run

test: .venv/.installed-dev
	$(ONE_THREAD) $(BIN)/python $(PYTEST) -m "not slow"

test-all: test
	$(ONE_THREAD) $(BIN)/python $(PYTEST) -m slow

test-lowest: .venv/lowest/.installed
	$(ONE_THREAD) .venv/lowest/bin/python $(PYTEST) -m "not slow"

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

gpu: .venv/.installed-dev
	$(BIN)/python benchmarks/gpu.py --device $(DEVICE)

docs: .venv/.installed
	$(BIN)/python -m verify.report.listing > docs/claims.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed

# Each lower bound becomes an exact version, so one that cannot be installed fails here. uv is far quicker than pip at this.
.venv/lowest/.installed: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	sed -n '/^requires/d; s/.*"\([a-z][a-z0-9-]*\)[^">]*>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > $(@D)/versions.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D) --constraint $(@D)/versions.txt \
		--editable '.[cluster,parquet,xlsx]' playwright pytest-xdist
	touch $@
