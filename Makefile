# Each target makes the virtual environment that it needs.
PYTHON ?= python3
NORMCHECK = .venv/bin/normcheck

.PHONY: demo test lint test-peers benchmark

demo: .venv/installed
	$(NORMCHECK) check examples/layer_norm.py examples/layer_norm.cpp examples/RmsNorm.java
	$(NORMCHECK) check examples/faulty/layer_norm.py; test $$? -eq 1
	@echo "The three right ports pass, and the faulty one fails."

test: .venv/installed-dev
	.venv/bin/pytest -n auto

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-logo
	.venv/bin/mypy --strict normcheck generators runners benchmarks

test-peers: .venv-peers/installed .venv-onnxruntime-1.20/installed
	OLD_ONNX_RUNTIME=$(CURDIR)/.venv-onnxruntime-1.20/bin/python .venv-peers/bin/pytest -s tests/peers

# An ordinary install, as users have: an editable one starts more slowly.
benchmark:
	$(PYTHON) -m venv .venv-benchmark
	.venv-benchmark/bin/pip install --quiet '.[benchmarks]'
	.venv-benchmark/bin/python -m benchmarks $(PARTS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

.venv-peers/installed: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --editable '.[peers]'
	touch $@

.venv-onnxruntime-1.20/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet onnx onnxruntime==1.20.1
	touch $@
