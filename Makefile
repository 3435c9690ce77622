PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint bench calibrate models pictures bundle

install: .venv/installed
	@sh packaging/system-libraries.sh

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

run: install
	$(BIN)/foldviz $(SOURCE)

test: install
	@sh packaging/system-libraries.sh xvfb
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
ifneq ($(ONLY),gpu)
	@sh packaging/system-libraries.sh xvfb
	$(BIN)/python -m pip install --quiet -c constraints.txt nnsight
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
	$(BIN)/python -m pip install --quiet -c constraints.txt pyinstaller
	$(BIN)/python packaging/bundle.py
