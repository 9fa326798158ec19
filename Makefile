PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
# uv provides the interpreter named in .python-version. If it is absent, pip installs it in .uv.
SYSTEM_UV := $(shell command -v uv)
UV := $(if $(SYSTEM_UV),uv,.uv/bin/uv)
INSTALL := $(UV) pip install --python .venv --compile-bytecode --editable ".[dev]"

.PHONY: run test lint docs accuracy benchmark

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES)

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

docs: .venv/installed
	$(BIN)/python -m leadline.config.reference > config/README.md

accuracy: .venv/installed
	$(BIN)/python -m benchmarks.accuracy

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

# --torch-backend auto takes the CPU build of torch on a machine with no GPU. Where torch's own
# index is unreachable, the default index has only the CUDA build, which also runs on a CPU.
.venv/installed: pyproject.toml .python-version | $(if $(SYSTEM_UV),,.uv/bin/uv)
	$(UV) venv --quiet --clear --seed .venv
	$(INSTALL) --quiet --torch-backend auto 2>/dev/null || $(INSTALL)
	touch $@
