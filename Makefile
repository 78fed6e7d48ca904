PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt
# Tests and benchmarks must never reach a paid model, whatever the shell holds.
NO_KEYS := env $(addprefix -u ,HARNESS_MODEL $(filter ANTHROPIC_% OPENAI_% OPENROUTER_% GEMINI_% DEEPSEEK_% MISTRAL_%,$(.VARIABLES)))
HAS_BROWSER := { command -v chromium || command -v google-chrome; } >/dev/null

.PHONY: setup run test test-slow warm browser lint bench bench-arenas bench-answers bench-compiling bench-toolkit bench-gate bench-verdicts bench-league bench-ledger bench-report bench-studies soak rehearse

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	-@$(BIN)/python -m compileall -qq -j0 .venv/lib checks harness ledger sim  # on every core, which pip does not use
	@touch $@

run: setup
	$(BIN)/harness run --brief briefs/open.md

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test:
	@$(MAKE) --no-print-directory --jobs=2 browser lint warm
	@$(HAS_BROWSER) || $(BIN)/playwright install --only-shell chromium
	$(NO_KEYS) $(BIN)/pytest --numprocesses 2 --dist loadgroup --quiet

test-slow: setup
	$(NO_KEYS) $(BIN)/pytest --numprocesses 2 --dist worksteal --quiet -m slow

# Compiles on the core that the linters leave idle.
warm: setup
	@for rival in wall planner; do $(BIN)/harness play chaser $$rival --games 1 --ticks 10 --workers 1 >/dev/null; done

# Root gets the system's Chromium, with its libraries. Anyone else gets Playwright's own.
browser:
	@$(HAS_BROWSER) || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null || \
		{ apt-get update -qq && apt-get install -qq --no-install-recommends chromium >/dev/null; }

bench: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks

bench-arenas: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.arenas

bench-verdicts: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.verdicts

bench-answers: setup
	$(NO_KEYS) $(BIN)/python -m tests.duel.known_answers

bench-compiling: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.compiling

bench-toolkit: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.toolkit
	$(NO_KEYS) $(BIN)/python -m benchmarks.toolkit_errors

bench-gate: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.gate

bench-league: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.league

bench-ledger: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.ledger

bench-report: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.report

bench-studies: setup
	$(NO_KEYS) $(BIN)/python -m benchmarks.studies

soak: setup
	$(NO_KEYS) $(BIN)/python -m tests.faults.soak

PROVIDER ?= anthropic
TOKENS_A_SECOND ?= 60
rehearse: setup
	$(NO_KEYS) $(BIN)/python -m tests.models.rehearsal $(PROVIDER) $(TOKENS_A_SECOND)
