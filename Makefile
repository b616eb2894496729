PYTHON ?= python3
DEVICE ?= cuda
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# One thread for each worker, and bytecode that the tests' many processes can share.
TESTING := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=
WORKERS := --numprocesses 2 --dist worksteal
QUICK := -m "not slow" --hypothesis-profile quick

.PHONY: report coq test test-all test-lowest lint docs searches gpu

report: .venv/.installed
	$(BIN)/gdverify run

coq: .venv/.installed
	$(BIN)/gdverify coq $(if $(wildcard reports/run/index.html),--mark reports/run)

test: .venv/.installed-dev
	$(TESTING) $(BIN)/pytest $(WORKERS) $(QUICK)

test-all: .venv/.installed-dev
	$(TESTING) $(BIN)/pytest $(WORKERS)

test-lowest: .venv/lowest/.installed
	$(TESTING) .venv/lowest/bin/pytest $(WORKERS) $(QUICK)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

gpu: .venv/.installed-dev
	$(BIN)/python benchmarks/gpu.py --device $(DEVICE)

docs: .venv/.installed
	$(BIN)/python -m verify.report.listing > docs/claims.md

searches: .venv/.installed
	$(BIN)/python -m verify.jobs.searches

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
