# VENV names the Python environment. Point it at an existing one to install torch only once.
VENV ?= .venv
PYTHON ?= python3
BIN := $(abspath $(VENV))/bin
# Named for the checkout, since several may take turns with one environment.
INSTALLED := $(VENV)/.newslink-$(shell cat setup.py constraints.txt | (cat; pwd) | cksum | cut -d' ' -f1)
LINKED := .mypy_path/newslink/__init__.py

.PHONY: install lint typecheck test demo demo-stream bench gpu-wheels gpu-check

install: $(INSTALLED)

# uv unpacks torch in a minute, where pip takes several.
$(INSTALLED):
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	rm -f $(VENV)/.newslink-*
	touch $@

lint: install $(LINKED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.mypy_path $(BIN)/lint-imports --no-cache

# The package as links, for tools that cannot follow setup.py's package_dir.
$(LINKED):
	mkdir -p $(@D)
	for name in models transforms pipeline package/__init__.py; do ln -sf ../../$$name $(@D)/; done

typecheck: install $(LINKED)
	cd .mypy_path && $(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache -p newslink

# Torch's threads must not spin while the other test process needs the core.
test: install
	OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest -n 2 --dist loadgroup --no-loadscope-reorder

demo: install
	$(BIN)/python examples/demo.py

demo-stream: install
	$(BIN)/python -m examples.demo_stream

bench: install
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.peers

# Packs what an image made for torch may lack. Run this where there is a network, and copy .wheels to
# the GPU host with the checkout.
GPU_PYTHON_VERSION ?= 3.12
GPU_PACKAGES := annotated-types apache-beam beartype cffi cryptography dask distributed fastavro \
	httplib2 ijson importlib-metadata langcodes lazy-importer locket objsize opencc proto-plus \
	pydantic pydantic-core pymongo pytorch-crf pytz tblib tornado typing-inspection zict zstandard
gpu-wheels:
	rm -rf .wheels
	$(PYTHON) -m pip install --quiet --target .wheels/unpacked --constraint constraints.txt --no-deps \
		--no-compile --only-binary :all: --python-version $(GPU_PYTHON_VERSION) $(GPU_PACKAGES)
	find .wheels/unpacked -name tests -prune -exec rm -r {} + \
		-o \( -name '*_test.py' -o -name '*.c' -o -name '*.cpp' -o -name '*.a' \) -exec rm {} + \
		-o -name '*.so' -exec strip {} +
	tar --create --xz --remove-files --file .wheels/packages.tar.xz --directory .wheels unpacked

DEVICE ?= cuda
# Needs no network, and installs nothing outside the checkout. ARGS may name `--data`.
gpu-check: export PYTHONPATH := $(CURDIR)/.mypy_path:$(CURDIR)/.wheels/unpacked
gpu-check: $(LINKED)
	$(if $(wildcard .wheels/packages.tar.xz),tar --extract --file .wheels/packages.tar.xz --directory .wheels)
	$(PYTHON) -m benchmarks.gpu_check --device $(DEVICE) $(ARGS)
	$(PYTHON) -m pytest tests/models/encoders/test_encoders.py tests/models/runtime/test_gpu_path.py
