PYTHON ?= python3
BIN := .venv/bin
PAGE := src/sparsewords/report/assets

.PHONY: demo test test-ray test-examples lint lint-page reference encoder

demo: .venv/.installed
	$(BIN)/sparsewords demo

# Idle BLAS threads spin for a while by default, and would take the core that the other process needs.
test: .venv/.installed-dev lint
	OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

# In a network namespace that has nothing but loopback. It needs Linux, ip, pgrep and strace.
test-ray: .venv/.installed-dev
	unshare --net $$([ "$$(id -u)" = 0 ] || echo --map-root-user) \
		sh -c 'ip link set lo up && $(BIN)/pytest -m ray tests/training/distributed/test_ray.py'

# The docs' examples, with those that need PyTorch and spaCy, which take minutes to install.
test-examples: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet torch spacy
	$(BIN)/pytest -m '' tests/test_docs.py::test_example

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The report's scripts and styles. It needs Node.js, and also installs axe-core, without which one test skips.
lint-page: node_modules
	npx eslint $(PAGE)
	npx prettier --check '$(PAGE)/**/*.{js,css}'

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund --silent
	touch $@

reference: .venv/.installed-dev
	$(BIN)/python docs/make_reference.py

# One test needs a real sentence encoder, and skips until this has downloaded it.
encoder: .venv/.installed-dev
	$(BIN)/python -c 'from sparsewords.encoders.files import ONNX_COPY, locate; locate(ONNX_COPY)'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
