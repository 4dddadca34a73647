# Needs only Python 3.11 to 3.14. Everything is installed in .venv.
PYTHON ?= python3
BIN := .venv/bin
# The tests start Python some hundred times, so it must keep what it compiles.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -ra --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
SOURCES := pyproject.toml constraints.txt

.PHONY: run install test test-slow lint format constraints clean

# Serve, with the demo trained. Options go in ARGS: make run ARGS="--port 9000"
run: install
	$(BIN)/landmarkd serve --demo $(ARGS)

install: .venv/has-base

test: .venv/has-dev
	$(PYTEST) -m "not slow" $(ARGS)

# Those that train networks, kill workers, fuzz the API or need an S3 server.
test-slow: .venv/has-dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/has-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# Pin what is installed. To upgrade: empty constraints.txt, then make clean constraints.
# Use an early 3.11, such as Debian 12's, since some releases need a later one.
constraints: .venv/has-dev
	$(BIN)/pip freeze --exclude-editable | sed -E '/^(nvidia|cuda|triton)/d; s/\+.*//' > constraints.txt

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/pip:
	@$(PYTHON) scripts/check-platform.py
	$(PYTHON) -m venv .venv

.venv/has-%: $(SOURCES) | $(BIN)/pip
	@echo "Installing into .venv. This takes a few minutes, and the first start then compiles for a while."
	PATH="$(CURDIR)/$(BIN):$$PATH" sh scripts/install-cpu-torch.sh
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".$(filter-out [base],[$*])"
	$(BIN)/python -m compileall -q app landmarkd models runtime store worker
	@touch $@
