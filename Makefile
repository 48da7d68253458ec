# Written for GNU make 3.81, which macOS ships.

PYTHON ?= python3

# These are the user's text. $(value) keeps make from expanding them, and recipes read them
# from the environment so that the shell never parses them either.
override DATASET := $(value DATASET)
override FROM := $(value FROM)
override STORE := $(value STORE)
override DIRECT := $(value DIRECT)
override ARGS := $(value ARGS)
export DATASET FROM STORE ARGS
MAKEOVERRIDES :=

# Container images often set this, and then each test that imports verl compiles it again.
unexport PYTHONDONTWRITEBYTECODE

ifneq ($(filter preprocess,$(MAKECMDGOALS)),)
ifeq ($(strip $(DATASET)),)
$(error usage: make preprocess DATASET=openai/gsm8k [FROM=path] [STORE=url] [DIRECT=1] [ARGS=flags])
endif
endif

# Runs a command with ARGS appended. Unlike the shell's eval, this honours quotes and runs nothing.
define APPEND_ARGS
import os, shlex, sys
try:
    words = shlex.split(os.environ["ARGS"])
except ValueError as error:
    print(f"ARGS can't be split into words: {error}", file=sys.stderr)
    sys.exit(2)
os.execv(sys.argv[1], sys.argv[1:] + words)
endef
export APPEND_ARGS

BIN := .venv/bin
UV := $(BIN)/uv
WITH_ARGS := $(BIN)/python -I -S -c "$$APPEND_ARGS"
ENGINE := $(if $(filter-out 0 no false,$(DIRECT)),--direct,--prefect)
BUILD_FLAGS := $(ENGINE) $${STORE:+"--store=$$STORE"}
# A file's tests stay on one worker, so that its module fixtures run once.
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: faults help preprocess demo learn serve test test-all lint bench install tools lock clean

help:
	@echo 'make demo          Build the bundled sample rows; needs no Hub and no set-up'
	@echo 'make preprocess DATASET=openai/gsm8k'
	@echo '                   Build a dataset and publish it as a release'
	@echo '    FROM=path      read a local copy instead of the Hub'
	@echo '    STORE=url      publish to this folder or URL, such as s3://bucket/data'
	@echo '    DIRECT=1       run without Prefect, which starts faster'
	@echo '    ARGS=flags     more flags for `rlprep build`, such as --json'
	@echo 'make learn         Train a tiny model on a release with TRL, on a CPU; installs PyTorch'
	@echo 'make serve         Run recipes/ on their schedules, with the Prefect UI; takes STORE, ARGS'
	@echo 'make test          Run the quick tests, which need no outside service'
	@echo 'make test-all      Run every test, also those against real MinIO, Prefect and verl'
	@echo 'make faults        Run the whole fault campaign; FAULT_SEED=1 chooses other faults'
	@echo 'make lint          Check style, types, import rules and the lock'
	@echo 'make bench         Run the benchmarks'
	@echo 'make install       Only install .venv for development; PYTHON=python3.12 chooses Python'
	@echo 'make tools         Only install what test-all needs, under .tools'
	@echo 'make lock          Update requirements/*.txt after a change of dependencies'
	@echo 'make clean         Remove environments and caches, never published data'

preprocess: .venv/.runnable
	@$(WITH_ARGS) $(BIN)/rlprep build "$$DATASET" $(BUILD_FLAGS) $${FROM:+"--from=$$FROM"}

demo: .venv/.runnable
	@$(WITH_ARGS) $(BIN)/rlprep build openai/aqua_rat --sample $(BUILD_FLAGS)

learn: .venv/.runnable .tools/verl/.installed
	@PATH="$$PWD/$(BIN):$$PATH" PYTHONPATH=trainer .tools/verl/bin/python examples/learn.py

serve: .venv/.runnable
	@exec $(WITH_ARGS) $(BIN)/rlprep serve $${STORE:+"--store=$$STORE"}

test: install
	@$(WITH_ARGS) $(PYTEST) --ignore=tests/real -m 'not slow'

test-all: install tools
	@$(WITH_ARGS) $(PYTEST)

faults: install .tools/services/.installed
	@FAULT_SCALE=$${FAULT_SCALE:-1} $(WITH_ARGS) $(BIN)/pytest -qs tests/real/test_faults.py

# .venv is a copy of the lock, so the lock agrees with pyproject.toml if uv would change nothing.
lint: install
	@$(UV) pip install --python .venv --check --exact --offline --no-index rlprep --group dev \
	    || { echo 'The lock and pyproject.toml disagree: run `make lock`.' >&2; exit 1; }
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: install .tools/verl/.installed .tools/datatrove/.installed
	@$(WITH_ARGS) $(BIN)/python -m benchmarks

clean:
	rm -rf .venv .tools dist .grimp_cache .hypothesis .import_linter_cache .mypy_cache \
	    .pytest_cache .ruff_cache
	find benchmarks flows pipelines schemas src tests trainer -name __pycache__ -prune \
	    -exec rm -rf {} + 2>/dev/null || true

include requirements/install.mk
