# The first of these Pythons that is 3.11.4 or later, and below 3.14.
SUITS := import sys; sys.exit(not (3, 11, 4) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python; do \
	if $$name -c '$(SUITS)' 2>/dev/null; then echo $$name; break; fi; done)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
INSTALLED := .venv/installed
# DVC rewrites these in place, and refuses one that a kill or a full disk has left empty.
REPAIR := for file in dvc.lock results/dvc.lock .dvc/tmp/rwlock; do test -s $$file || rm -f $$file; done

.PHONY: all test slow-test lint data results bench reference ui cluster-test lowest-test help

all: $(INSTALLED) ## install, run `dvc repro`, and print the results
	@$(REPAIR)
	@if $(BIN)/dvc status --quiet dvc.yaml; then cat build/summary.txt; else $(BIN)/dvc repro; fi
	@test -f build/report.html || $(BIN)/gesturelab report

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(or $(PYTHON),$(error gesturelab needs Python 3.11 to 3.13: name one with PYTHON=)) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable ".[dev]"
	touch $@

lint: $(INSTALLED) ## ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

build/trackers: tests/tracker_models.py | $(INSTALLED)
	$(BIN)/python $< $@
	touch $@

test: lint build/trackers ## lint and test; real recordings are tested if GESTURELAB_MIRROR holds them
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

slow-test: $(INSTALLED) build/trackers ## kills, full disks, DVC's experiments, serving, a light install, the notebooks
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

data: $(INSTALLED) ## fetch and verify the public data sets
	@$(REPAIR)
	$(BIN)/gesturelab fetch all
	$(BIN)/dvc status --quiet data.dvc || $(BIN)/dvc commit data.dvc

results: data ## rerun the stale studies (FORCE=1: all), and the tables of docs/results.md
	GESTURELAB_REDO=$(FORCE) $(BIN)/dvc repro $(if $(FORCE),--force) results/dvc.yaml

bench: $(INSTALLED) ## time the kernels and whole runs beside their peers, and the commands
	for name in hn_gestures ultra_digits utd_mhad shrec17; do $(BIN)/gesturelab fetch $$name || exit; done
	test -x build/peers/bin/pip || $(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	PYTHONPATH=src build/peers/bin/python benchmarks/kernels.py
	$(BIN)/python benchmarks/end_to_end.py
	$(BIN)/python benchmarks/shell.py
	$(BIN)/python benchmarks/scale.py growth

lowest-test: ## the core tests on the lowest versions that pyproject.toml allows, but for PyTorch
	$(PYTHON) -m venv --clear build/lowest
	build/lowest/bin/pip install --quiet --constraint constraints.txt uv torch pytest hypothesis
	build/lowest/bin/uv pip install --quiet --python build/lowest --resolution lowest-direct --editable ".[baselines]"
	OMP_NUM_THREADS=1 build/lowest/bin/pytest tests/data tests/io tests/models tests/report tests/stored

reference: $(INSTALLED) ## write docs/reference.md from the code
	$(BIN)/python docs/make_reference.py

ui: $(INSTALLED) ## serve the MLflow UI on loopback (PORT=... names the port)
	$(BIN)/gesturelab ui $(if $(PORT),--port $(PORT))

cluster-test: $(INSTALLED) ## sweep on a one-node Slurm that logs to MLflow on PostgreSQL
	tests/cluster/with_servers.sh $(BIN)/pytest -m cluster tests/cluster

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "make %-13s %s\n", $$1, $$2}'
