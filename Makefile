PYTHON ?= python3.11
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
INSTALLED := .venv/installed
# DVC rewrites these in place, and refuses one that a kill or a full disk has left empty.
REPAIR := for file in dvc.lock results/dvc.lock .dvc/tmp/rwlock; do test -s $$file || rm -f $$file; done

.PHONY: all test lint data results bench ui cluster-test help

all: $(INSTALLED) ## install, run `dvc repro`, and print the results
	@$(REPAIR)
	$(BIN)/dvc repro
	@test -f build/report.html || $(BIN)/gesturelab report
	@echo; cat build/summary.txt

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

lint: $(INSTALLED) ## ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint ## lint and test; real recordings are tested if GESTURELAB_MIRROR holds them
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

data: $(INSTALLED) ## fetch and verify the public data sets
	@$(REPAIR)
	$(BIN)/gesturelab fetch all
	$(BIN)/dvc status --quiet data.dvc || $(BIN)/dvc commit data.dvc

results: data ## rerun the stale studies (FORCE=1: all), and the tables of docs/results.md
	GESTURELAB_REDO=$(FORCE) $(BIN)/dvc repro $(if $(FORCE),--force) results/dvc.yaml

bench: $(INSTALLED) ## time the kernels beside their peers
	$(BIN)/gesturelab fetch utd_mhad
	test -x build/peers/bin/pip || $(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	PYTHONPATH=src build/peers/bin/python benchmarks/kernels.py

ui: $(INSTALLED) ## serve the MLflow UI on http://127.0.0.1:5000 (PORT=... for another)
	$(BIN)/gesturelab ui --port $(or $(PORT),5000)

cluster-test: $(INSTALLED) ## sweep on a one-node Slurm that logs to MLflow on PostgreSQL
	tests/cluster/with_servers.sh $(BIN)/pytest -m cluster tests/cluster

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "make %-13s %s\n", $$1, $$2}'
