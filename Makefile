PYTHON ?= python3
BIN := .venv/bin
# Checks import the settings, which would otherwise create ~/.hive.
SCRATCH := HIVE_DATA_DIR=.venv/scratch

.PHONY: run test check format bench migrations

run: .venv/.run
	@exec $(BIN)/python manage.py serve $(ARGS)

test: .venv/.dev
	$(BIN)/pytest $(ARGS)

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

migrations: .venv/.run
	$(SCRATCH) $(BIN)/python manage.py makemigrations --no-header

.venv/.run: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

.venv/.dev: .venv/.run requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements.txt -r requirements-dev.txt
	@touch $@
