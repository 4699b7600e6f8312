# See docs/building.md. Personal settings, such as ARCHS = 90, go in local.mk.
-include local.mk

PYTHON ?= python3
GODALI_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/godali
TAGS ?= cuda
ARCHS ?= 75 80 86 90 100 120
export GODALI_CACHE

ENV := scripts/env
PACKAGE := bindings/python/godali
LIBRARY := build/libgodali$(if $(filter cuda,$(TAGS)),,-$(or $(TAGS),cpu)).so
STATICCHECK := v0.7.0

.DELETE_ON_ERROR:
.PHONY: lib bindings develop reference tools wheel demo format lint test test-go test-python test-gpu clean

lib: $(LIBRARY)

# Fetched tools. A stamp's name holds the checksum of its package list, so that a fresh checkout
# fetches nothing twice.

stamp = $(GODALI_CACHE)/$(1)/fetched-$(firstword $(shell cksum scripts/environments/$(1).txt))
TOOLCHAIN := $(call stamp,toolchain)
CODECS := $(call stamp,codecs)
DEV := $(call stamp,dev)
DEMO := $(call stamp,demo)
# Programs that tests start, which cannot share the development Python.
FOR_TESTS := $(foreach list,$(wildcard scripts/environments/test-*.txt),$(call stamp,$(basename $(notdir $(list)))))
LINTER := $(GODALI_CACHE)/go/staticcheck-$(STATICCHECK)
RATTLER_PIN := $(shell grep -o 'py-rattler==[0-9.]*' pyproject.toml)
# Emptied when pip drives the build, as pip has installed py-rattler already.
RATTLER ?= $(GODALI_CACHE)/$(subst ==,-,$(RATTLER_PIN))

define fetch
	rm -f $(@D)/fetched-*
	$(if $(RATTLER),PYTHONPATH=$(RATTLER)) $(PYTHON) scripts/fetch.py scripts/environments/$(notdir $(@D)).txt $(@D)
endef

tools: $(TOOLCHAIN) $(CODECS) $(DEV) $(FOR_TESTS) $(LINTER)

$(GODALI_CACHE)/py-rattler-%:
	$(PYTHON) -m pip install --quiet --target $@ $(RATTLER_PIN)

$(DEV) $(DEMO) $(FOR_TESTS): | $(RATTLER)
	$(fetch)
	touch $@

# gcc's specs file would write the cache's path into the library. libcuda.a is empty because the
# driver is loaded at run time, although gorgonia.org/cu asks to link it.
$(TOOLCHAIN): | $(RATTLER)
	$(fetch)
	rm -f $(@D)/lib/gcc/*/*/specs
	mkdir -p $(@D)/static
	ln -sf $(@D)/lib/libjpeg.a $(@D)/lib/gcc/*/*/libstdc++.a $(@D)/static
	printf '!<arch>\n' > $(@D)/static/libcuda.a
	touch $@

$(CODECS): | $(RATTLER) $(TOOLCHAIN)
	$(fetch)
	GODALI_ENVIRONMENT=codecs $(ENV) $(PYTHON) scripts/bundle_codecs.py $(@D)
	touch $@

$(LINTER):
	GOBIN=$(@D)/bin go install honnef.co/go/tools/cmd/staticcheck@$(STATICCHECK)
	touch $@

# The library.

FATBINS := $(patsubst cudaops/%.cpp,cudaops/driver/fatbin/%.fatbin,$(wildcard cudaops/*.cpp))
# Every architecture is compiled from one PTX, which is embedded too, for GPUs yet to come.
NVCCFLAGS := -x cu -std=c++17 -fmad=false --expt-relaxed-constexpr -Werror all-warnings \
	-Xfatbin -compress-all -arch=compute_75 -code=compute_75 $(ARCHS:%=-code=sm_%)
LINKFLAGS := -Wl,-soname,libgodali.so,-z,nodelete,-z,defs,--version-script=$$PWD/scripts/exports.map

build/nvcc-flags: FORCE
	@mkdir -p build
	@echo '$(NVCCFLAGS)' | cmp -s - $@ || echo '$(NVCCFLAGS)' > $@

cudaops/driver/fatbin/%.fatbin: cudaops/%.cpp build/nvcc-flags $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(ENV) nvcc -ccbin x86_64-conda-linux-gnu-g++ $(NVCCFLAGS) -MMD -MP -MF build/$*.d -fatbin $< -o $@

-include $(wildcard build/*.d)

# The library loads these from beside itself.
build/codecs: $(CODECS)
	rm -rf $@
	mkdir -p build
	cp -R $(GODALI_CACHE)/codecs/bundle $@

# Go knows best what is out of date.
$(LIBRARY): $(TOOLCHAIN) build/codecs $(if $(filter cuda,$(TAGS)),$(FATBINS)) FORCE
	$(ENV) go build -buildmode=c-shared -trimpath -buildvcs=false -tags '$(TAGS)' \
		-ldflags "-s -w -extldflags \"'$(LINKFLAGS)'\"" -o $@ ./capi

bindings: $(TOOLCHAIN) $(CODECS)
	$(ENV) go run ./cmd/godali-gen $(PACKAGE)

$(PACKAGE)/libgodali.so: $(LIBRARY) bindings
	ln -sf ../../../$(LIBRARY) $@
	ln -sfn ../../../../plugins/pytorch $(PACKAGE)/plugin/pytorch

develop: $(DEV) $(PACKAGE)/libgodali.so

reference: develop
	$(ENV) go run ./cmd/godali-gen -reference > docs/operators.md
	$(ENV) python scripts/gallery.py docs/gallery.jpg

wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

# The folder travels in the environment, unexpanded, so that no character of its name is special.
demo: export DEMO_DATA := $(value DATA)
unexport DATA
demo: $(DEMO) $(PACKAGE)/libgodali.so
	GODALI_ENVIRONMENT=demo $(ENV) python examples/demo.py $${DEMO_DATA:+"--data=$$DEMO_DATA"}

# Checks.

C_SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.cpp' '*.h')

format: $(DEV)
	gofmt -w .
	$(ENV) ruff format .
	$(ENV) clang-format -i $(C_SOURCES)

lint: tools develop $(FATBINS)
	@test -z "$$(gofmt -l . | tee /dev/stderr)"
	$(ENV) go vet ./...
	$(ENV) go vet -tags cuda ./cudaops/driver/...
	$(ENV) go vet -tags emulate ./cudaops/driver/...
	$(ENV) staticcheck -tags cuda ./...
	$(ENV) clang-format --dry-run --Werror $(C_SOURCES)
	$(ENV) ruff check .
	$(ENV) ruff format --check .
	$(ENV) mypy

# With -j the two run side by side.
test: test-go test-python

test-go: lint
	$(ENV) go test -race ./...
	$(ENV) go test -race -tags cuda ./cudaops/driver/...
	$(ENV) go test -run Allocate ./core/internal/ops/readers

test-python: lint
	$(ENV) pytest
	$(MAKE) lib TAGS=emulate
	GODALI_LIBRARY=$$PWD/build/libgodali-emulate.so $(ENV) pytest -k gpu

test-gpu: develop
	$(ENV) go test -tags cuda ./cudaops/driver/...
	$(ENV) pytest --require-gpu

clean:
	rm -rf build dist cudaops/driver/fatbin $(PACKAGE)/fn $(PACKAGE)/libgodali.so $(PACKAGE)/plugin/pytorch

FORCE:
