PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

.PHONY: install demo test test-slow lint messages

install: .venv/.installed

demo: .venv/.installed
	$(BIN)/evalsite demo $(ARGS)

test: .venv/.installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/.installed-dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The compiled catalogue is committed, so that installing needs no gettext.
messages: .venv/.installed
	$(BIN)/evalsite makemessages --locale zh_Hans --no-location --no-wrap --no-obsolete --ignore tests --ignore benchmarks --ignore docs
	cd evalsite && ../$(BIN)/evalsite compilemessages --locale zh_Hans

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
