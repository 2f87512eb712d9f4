# Each target sets up what it needs in .venv, from Python 3.15+, make and a C++20 compiler.
PYTHON ?= python3
PEER_PYTHON ?= python3.14
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
# Building in place, without isolation, lets a second build compile only what changed.
INSTALL_POPOUT := $(INSTALL) --no-build-isolation -Cbuild-dir=build/python -e
SITE_PACKAGES = $(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
CORE_FILES := CMakeLists.txt $(shell find cmake cpp/include cpp/src cpp/bindings -type f)
CPP_FILES := $(shell find cpp bench -name '*.[ch]pp')

.NOTPARALLEL:
.PHONY: demo test lint bench bench-peers constraints clean

demo: .venv/core
	$(BIN)/popout map examples/coffee.jpg -o demo/overlay.png --overlay --overwrite
	@echo "The saliency map, over its photo, is in demo/overlay.png"

test: .venv/core .venv/extra-test
	$(BIN)/python -m pytest -n auto --maxprocesses 8 --dist worksteal

lint: .venv/extra-test .venv/extra-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

# TINY=1 only checks that the benchmark runs.
bench: .venv/core .venv/extra-bench
	$(BIN)/python -m pytest bench/speed/test_papers.py $(if $(TINY),--tiny --seconds 0)

# DATA contains the ECSSD and Toronto directories, PHOTO is a large photo, and K selects rows as
# pytest's -k does. A peer that cannot be installed skips its rows.
bench-peers: .venv/core .venv/extra-bench
	$(BIN)/cmake -S bench/speed/cpp -B build/bench -DCMAKE_PREFIX_PATH="$(SITE_PACKAGES)"
	$(BIN)/cmake --build build/bench --parallel 2
	-$(MAKE) --keep-going .venv/extra-peers build/onnx-peer $(if $(DATA),build/metrics-peers)
	$(BIN)/python -m pytest bench/speed --ignore bench/speed/test_papers.py $(if $(K),-k "$(K)") \
	  $(if $(DATA),--data "$(DATA)") $(if $(PHOTO),--photo "$(PHOTO)") \
	  $(if $(U2NETP),--u2netp "$(U2NETP)")
ifndef K
	build/bench/kernels
ifdef DATA
	-$(BIN)/python bench/speed/compare_directories.py "$(DATA)"
	-$(BIN)/python bench/speed/compare_metrics.py build/metrics-peers/bin/python \
	  "$(DATA)/ECSSD" "$(DATA)/Toronto"
endif
endif

# Pins the newest of everything that make and CI install.
constraints: .venv/extra-package
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.15 --no-annotate \
	  --custom-compile-command "make constraints" -o constraints.txt \
	  pyproject.toml .venv/tools.txt --extra peers --extra lint --extra package

clean:
	rm -rf .venv build demo dist

# ONNX Runtime has no build for Python 3.15.
build/onnx-peer:
	$(PEER_PYTHON) -m venv $@ && $@/bin/pip install --quiet onnxruntime onnx || { rm -rf $@; exit 1; }

# These bring another OpenCV. PySODMetrics pins a scikit-image that has no wheel, but runs on the latest.
build/metrics-peers:
	$(PEER_PYTHON) -m venv $@ \
	  && $@/bin/pip install --quiet pysaliency scikit-image scikit-learn opencv-python-headless \
	  && $@/bin/pip install --quiet --no-deps pysodmetrics || { rm -rf $@; exit 1; }

.venv/tools.txt: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("popout requires Python 3.15 or later, got %d.%d: run make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], "cmake", "ninja", sep="\n")' > $@

.venv/tools: .venv/tools.txt constraints.txt
	$(INSTALL) -r $<
	@touch $@

.venv/core: .venv/tools $(CORE_FILES)
	@echo "Compiling the core; the first time takes a few minutes."
	$(INSTALL_POPOUT) .
	@touch $@

.venv/extra-%: .venv/tools | .venv/core
	$(INSTALL_POPOUT) ".[$*]"
	@touch $@
