# Each target installs what it needs into .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-cluster test test-oldest test-install lint docs bench clean

demo: .venv/with-infomap build/uunet
	$(BIN)/python examples/demo.py build/uunet/uunet/data build/demo

demo-cluster: .venv/with-infomap
	$(BIN)/python examples/demo_cluster.py

# Two test processes fill two cores, so OpenBLAS gets no threads of its own.
test: .venv/with-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# The same tests on the declared lower bounds. PYTHON must be 3.11.
test-oldest: build/oldest/installed
	build/oldest/bin/pytest -q -n 2 --dist loadfile

# Installs outside the checkout, from a wheel and from the last commit, and runs the main job.
test-install:
	$(PYTHON) benchmarks/installing.py

docs: .venv/with-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/manual
	@echo "Open build/manual/docs/index.html"

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without these two variables, OpenBLAS picks its fastest kernels for the baselines.
bench: .venv/with-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks

clean:
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

build/oldest/installed: pyproject.toml constraints-oldest.txt
	$(PYTHON) -m venv --clear build/oldest
	build/oldest/bin/python -m pip install --quiet --constraint constraints-oldest.txt --editable '.[dev]'
	touch $@

# Only the wheel's data files are used, so a wheel for any one platform serves everywhere.
build/uunet: | $(BIN)/python
	$(BIN)/python -m pip download --quiet --no-deps --dest build/wheels --only-binary :all: \
		--python-version 3.11 --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 uunet==2.2.1
	$(BIN)/python -m zipfile --extract build/wheels/uunet-*.whl $@
