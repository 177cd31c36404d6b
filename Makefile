PYTHON ?= python3
BIN := .venv/bin
# Checks import the settings, which would otherwise create ~/.hive.
SCRATCH := HIVE_DATA_DIR=.venv/scratch

.PHONY: run test check format bench interop migrations

run: .venv/.run
	@exec $(BIN)/python manage.py serve $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/.dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

INTEROP := $(patsubst tests/interop/environments/%.txt,.venv/interop/%/.made,$(wildcard tests/interop/environments/*.txt))

interop: .venv/.dev .venv/interop/node/.made $(INTEROP)
	$(BIN)/pytest tests/interop $(ARGS)

.venv/interop/%/.made: tests/interop/environments/%.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

# The conformance suite needs Node 22 or newer: your own, or else conda-forge's.
.venv/interop/node/.made: tests/interop/environments/package.json
	node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null || test -x $(@D)/bin/node \
		|| micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels --channel conda-forge 'nodejs>=24' \
		|| { echo "Install Node 22 or newer, or micromamba, and try again."; exit 1; }
	mkdir -p $(@D) && cp $< $(@D)
	cd $(@D) && PATH="$$PWD/bin:$$PATH" npm install --silent --no-package-lock --ignore-scripts
	@touch $@

migrations: .venv/.run
	$(SCRATCH) $(BIN)/python manage.py makemigrations --no-header

.venv/.run: requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hive needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	@echo "Installing the dependencies into .venv. Later starts skip this."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

.venv/.dev: .venv/.run requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements.txt -r requirements-dev.txt
	@touch $@
