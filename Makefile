PYTHON ?= python3
BIN := .venv/bin
# A folder with the public data sets of docs/quality.md. `make bench` uses its text if given, and invented text if not.
DATA ?=
# Tests spend a third of their time waiting for other processes, so there is one job more than there are cores.
JOBS ?= $(shell $(PYTHON) -c 'import os; print(os.cpu_count() + 1)')

.PHONY: demo test lint test-firefox test-hosts test-package test-windows stress fuzz bench bench-year bench-recall bench-sessions wheel clean

.venv/ready: pyproject.toml bin/gitmem bin/hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[semantic,dev]'
	touch $@

demo: .venv/ready
	$(BIN)/python docs/demo.py

test: .venv/ready
	$(BIN)/pytest --quiet --numprocesses $(JOBS) --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-firefox: .venv/ready
	$(BIN)/python -m pip install --quiet marionette-driver
	$(BIN)/pytest --quiet -m firefox tests/web

test-hosts: .venv/ready
	bash tests/real_hosts/setup.sh
	$(BIN)/pytest -m real_host

test-package: .venv/ready
	$(BIN)/pytest --quiet -m package tests/package

test-windows: .venv/ready
	bash tests/platforms/wine.sh

stress: .venv/ready
	STRESS=full STRESS_OPERATIONS=1000 $(BIN)/pytest --quiet tests/stress tests/sync/test_five_clones.py

fuzz: .venv/ready
	FUZZ_SECONDS=$(or $(SECONDS_EACH),180) $(BIN)/pytest --quiet --numprocesses auto tests/stress/test_fuzz.py

# Benchmarks time what a user has: a wheel, in an environment of its own.
wheel: .venv/ready
	$(BIN)/python -m build --wheel --outdir dist >/dev/null
	test -d build/venv || $(PYTHON) -m venv build/venv
	build/venv/bin/python -m pip install --quiet "$$(ls dist/*.whl)[semantic]"
	build/venv/bin/python -m pip install --quiet --force-reinstall --no-deps dist/*.whl

bench: wheel
	build/venv/bin/python benchmarks/speed.py $(if $(DATA),--data $(DATA)) $(ARGS)

bench-year: wheel
	build/venv/bin/python benchmarks/year.py $(if $(DATA),--data $(DATA)) $(ARGS)

bench-recall: wheel
	build/venv/bin/python benchmarks/recall.py $(DATA)
	build/venv/bin/python benchmarks/tasks.py $(DATA)

bench-sessions: wheel
	build/venv/bin/python benchmarks/sessions.py $(DATA)

clean:
	rm -rf .venv .hosts build dist
