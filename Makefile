# Each target sets up what it needs, in .venv and build/.
PYTHON ?= python3
export PYTHON
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/uv" pip install --quiet --python "$(BIN)/python"
# Without cached bytecode, each process that the tests start compiles NumPy and SciPy again.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(BIN):$(PATH)

CXX_FILES := $(wildcard native/*/*.cpp native/*/*.h)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS

.PHONY: install demo test lint sanitize android test-arm format notebooks errata clean

install: .venv/installed

demo: install
	"$(BIN)/discolab" demo

test: install .venv/group-test
	"$(BIN)/python" -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: install .venv/group-lint
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	"$(BIN)/clang-format" --dry-run --Werror $(CXX_FILES)
	printf '%s\n' $(filter-out native/tests/%,$(filter %.cpp,$(CXX_FILES))) | \
	  xargs -n 1 -P "$$(getconf _NPROCESSORS_ONLN)" "$(BIN)/clang-tidy" --quiet -p build/release

format: .venv/group-lint
	"$(BIN)/ruff" check --fix-only --quiet
	"$(BIN)/ruff" format --quiet
	"$(BIN)/clang-format" -i $(CXX_FILES)

# The kernels' tests, against a second copy of the package; -S keeps the first one out of reach.
# Without libstdc++ in the preload, the first C++ exception aborts.
SANITIZED_PYTHON = PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
  PYTHONPATH="build/sanitized/package:$$(echo .venv/lib/python*/site-packages)" \
  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
  "$(BIN)/python" -S

sanitize: install .venv/group-test
	$(INSTALL) --no-build-isolation --no-deps --reinstall --target build/sanitized/package . \
	  -Cbuild-dir=build/sanitized/cmake -Ccmake.build-type=None -Ccmake.define.DISCOLAB_CLIENT=OFF \
	  "-Ccmake.define.CMAKE_CXX_FLAGS=-O1 -g1 $(SANITIZE)"
	$(SANITIZED_PYTHON) -c 'from discolab import _native; assert "sanitized" in _native.__file__'
	$(SANITIZED_PYTHON) -m pytest --capture=sys tests/native

android: .venv/group-build
	tools/build-arm discolab-client
	mkdir -p build/android
	aarch64-linux-gnu-strip -o build/android/discolab-client build/arm64/cmake/discolab-client

test-arm: .venv/group-build
	tools/test-arm

notebooks: install
	$(INSTALL) jupyterlab
	"$(BIN)/jupyter" lab notebooks

# The page keeps its introduction; all from its first erratum on is written anew.
errata: install
	"$(BIN)/discolab" reproduce errata --out build/errata >/dev/null
	sed '/^## /,$$d' docs/errata.md | cat - build/errata/errata.md >build/errata/page.md
	mv build/errata/page.md docs/errata.md

clean:
	rm -rf .venv build

.venv/ready:
	@tools/check-prerequisites
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check uv
	@touch $@

.venv/group-%: pyproject.toml | .venv/ready
	$(INSTALL) --group $*
	@touch $@

# The editable install keeps a map of the modules, which a new package outdates.
.venv/installed: .venv/group-build CMakeLists.txt $(CXX_FILES) $(shell find src -name __init__.py)
	@echo "Compiling the core; the first time takes about a minute."
	@$(INSTALL) --no-build-isolation --reinstall-package discolab -Cbuild-dir=build/release --editable .
	@touch $@
