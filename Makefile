# Every target sets up .venv first. EXTRAS=mpich brings an MPI library; on a cluster that has its
# own, pass EXTRAS= (see docs/clusters.md).
PYTHON ?= python3
EXTRAS ?= mpich
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: setup demo test lint benchmarks

setup: .venv/.base

demo: setup
	$(BIN)/hpc-evo transitions --job jobs/transitions-small.toml
	$(BIN)/python analysis/transitions.py results/transitions-small.h5

test: .venv/.development
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.development
	$(INSTALL) ".[benchmarks]"
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) ".$(if $(EXTRAS),[$(EXTRAS)])"
	touch $@

.venv/.development: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint,train$(if $(EXTRAS),$(comma)$(EXTRAS))]"
	touch $@ .venv/.base

comma := ,
