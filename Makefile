BIN := .venv/bin
# With wheels alone, a missing build is an error at once, and not after minutes of compiling.
PIP_INSTALL := $(BIN)/python -m pip install --quiet --only-binary=:all: -c constraints.txt
LATEST := $(BIN)/uv pip compile --quiet --upgrade --universal --no-annotate \
	--python $(BIN)/python --custom-compile-command "make pins"
FLOORS := build/floors

.PHONY: install python run test floors lint bench calibrate models pictures bundle pins

install: .venv/installed
	@sh packaging/system-libraries.sh

python:
	@sh packaging/environment.sh

# The empty recipe makes make look at this file again, since the line above may have replaced it.
.venv/pyvenv.cfg: python ;

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing foldviz and its libraries into .venv/. The first time takes a few minutes."
	@$(PIP_INSTALL) -e ".[dev]"
	@touch $@

run: install
	$(BIN)/foldviz $(SOURCE)

test: install
	@sh packaging/system-libraries.sh xvfb chromium
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

# The model tests on the oldest libraries that pyproject.toml allows, with TransformerLens beside them.
floors: python
	$(BIN)/python -m pip install --quiet --only-binary=:all: uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --no-deps --only-binary=:all: \
		--resolution lowest-direct pyproject.toml --extra adapters -o $(FLOORS)/floors.txt
	$(BIN)/uv pip install --quiet --python $(FLOORS)/bin/python -r $(FLOORS)/floors.txt \
		-c benchmarks/peers.txt transformer-lens hypothesis pytest pytest-qt pytest-xdist pytest-xvfb
	OMP_NUM_THREADS=1 $(FLOORS)/bin/python -m pytest -q -n 2 --dist loadfile tests/models

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
ifneq ($(ONLY),gpu)
	@sh packaging/system-libraries.sh xvfb chromium
	$(PIP_INSTALL) --group bench
endif
	$(BIN)/python -m benchmarks $(ONLY)

calibrate: install
	$(BIN)/python -m benchmarks.calibration $(ONLY)

models: install
	$(BIN)/python -m foldviz.lab.rebuild

pictures: install
	@sh packaging/system-libraries.sh xvfb
	$(BIN)/python packaging/pictures.py

bundle: install
	$(PIP_INSTALL) --group bundle
	$(BIN)/python packaging/bundle.py

pins: python
	$(BIN)/python -m pip install --quiet --only-binary=:all: --upgrade uv
	$(LATEST) pyproject.toml --all-extras --group bench --group bundle -o constraints.txt
	$(LATEST) --no-deps --group peers -o benchmarks/peers.txt
