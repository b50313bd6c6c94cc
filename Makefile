# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BENCHMARKS ?= $(basename $(notdir $(shell grep -l '^def main' tools/benchmarks/*.py)))

.PHONY: demo office setup test lint test-arm test-board bench docs models pins

demo: .venv/device.done
	$(BIN)/ripelight demo $(ARGS)

office: .venv/all.done
	$(BIN)/ripelight office --demo $(ARGS)

setup: .venv/all.done

test: .venv/all.done lint
	@PATH="$$PATH:/usr/sbin" command -v mosquitto >/dev/null || $(call system,mosquitto)
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/all.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-arm: .venv/all.done
	sh tests/arm/run.sh

# Root is needed only to make the board's disk.
test-board: .venv/all.done
	@command -v qemu-system-x86_64 >/dev/null && command -v mmdebstrap >/dev/null || \
		$(call system,--no-install-recommends qemu-system-x86 mmdebstrap e2fsprogs)
	$(SUDO) tests/board/disk.sh build/board
	$(BIN)/pytest --verbose --exitfirst tests/board/first_day.py $(ARGS)

bench: .venv/bench.done
	@for name in $(BENCHMARKS); do \
		printf '\n## %s\n\n' $$name; PYTHONPATH=tools $(BIN)/python -m benchmarks.$$name $(ARGS) || exit; \
	done

docs: .venv/all.done
	PYTHONPATH=tools $(BIN)/python -m scripts.commands_page
	PYTHONPATH=tools $(BIN)/python -m scripts.settings_page

models: .venv/all.done
	PYTHONPATH=tools $(BIN)/python -m scripts.shipped models

# Needs uv. Keeps the present pins where it can; add ARGS=--upgrade to move them.
# uv ignores the upper Python bound of backports-strenum, and would pin a version that pip refuses.
pins:
	uv pip compile pyproject.toml --quiet --no-header --no-annotate --python-version 3.11 --universal \
		--no-emit-package backports-strenum \
		$(addprefix --extra ,tools postgres cluster gpiod modbus dev bench) --output-file constraints.txt $(ARGS)

system = { if command -v apt-get >/dev/null; \
	then $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $(1); else brew install $(1); fi; }

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ripelight needs Python 3.11: make PYTHON=python3.11")'
ifeq ($(shell uname -sm),Linux aarch64)
	$(call system,libusb-1.0-0 python3-venv)
	$(PYTHON) -m venv .venv
	systemd/install-driver.sh $(BIN)/python
else
	$(PYTHON) -m venv .venv
endif

.venv/device.done: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/all.done: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[tools,postgres,cluster,gpiod,modbus,dev]'
	touch $@ .venv/device.done

.venv/bench.done: .venv/all.done
	$(INSTALL) --editable '.[bench]'
	touch $@
