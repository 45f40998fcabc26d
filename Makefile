# Each target installs what it needs into .venv/ and .tools/. Works with GNU make 3.81, which macOS ships.

# onnxruntime has no wheels for later Pythons. uv fetches one in this range if the machine has none.
PYTHON_VERSIONS := >=3.11,<3.15

# Make 3.81 does not search an exported PATH itself, so recipes name their programs in full.
BIN := .venv/bin
UV := .tools/bin/uv
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)
# Many images set this. With it, each of the hundreds of processes that the tests start takes twice as long to import.
unexport PYTHONDONTWRITEBYTECODE

INSTALL := $(UV) pip install --python $(BIN)/python --constraints constraints.txt --build-constraints constraints.txt
RUNTIME := .venv/.runtime-installed
DEVELOPMENT := .venv/.development-installed
WEB_TOOLS := web/node_modules/.package-lock.json
PAGE := antiphon/channels/static/index.html
PAGE_SOURCES := hatch_build.py web/index.html web/console/index.html $(wildcard web/*.json web/*.ts) $(shell find web/src)

.PHONY: demo test lint setup format docs bench pins
.NOTPARALLEL:

# Serves the bundled example. ARGS go to `antiphon demo`.
demo: $(PAGE)
	$(BIN)/antiphon demo $(ARGS)

# Runs every check and test. ARGS go to pytest. Many tests wait on real time, so three processes fill two cores.
test: lint
	scripts/install-test-programs
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/npm --prefix web run check

setup: $(PAGE) $(DEVELOPMENT) $(WEB_TOOLS)

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/npm --prefix web run format

# Writes the settings reference from the settings' docstrings.
docs: $(RUNTIME)
	$(BIN)/python -m scripts.settings_reference

# Runs the call benchmark. ARGS go to `python -m bench`.
bench: $(PAGE) $(DEVELOPMENT)
	$(BIN)/python -m bench $(ARGS)

# Brings constraints.txt into line with pyproject.toml. ARGS=--upgrade also moves every pin to the newest version.
pins: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev --output-file constraints.txt $(ARGS)

$(UV):
	scripts/install-uv

$(BIN)/python: | $(UV)
	$(UV) venv --allow-existing --python '$(PYTHON_VERSIONS)' .venv

$(RUNTIME): pyproject.toml constraints.txt | $(UV) $(BIN)/python
	$(INSTALL) --requirements pyproject.toml
	touch $@

$(DEVELOPMENT): $(RUNTIME) | $(UV)
	$(INSTALL) --requirements pyproject.toml --all-extras --group dev
	touch $@

# Installing the package runs its build hook, which is what builds the page.
$(PAGE): $(RUNTIME) $(PAGE_SOURCES) | $(UV)
	$(INSTALL) --no-deps --reinstall-package antiphon --editable .

$(WEB_TOOLS): web/package.json web/package-lock.json | $(DEVELOPMENT)
	$(BIN)/npm --prefix web ci --include=dev --ignore-scripts
