# GPU_DIRECT_BACKEND is all, cufile, hipfile or none.
GPU_DIRECT_BACKEND ?= all
GO ?= go
VERSION ?= $(shell git describe --always --dirty 2>/dev/null)

ifeq ($(filter all cufile hipfile none,$(GPU_DIRECT_BACKEND)),)
$(error GPU_DIRECT_BACKEND must be all, cufile, hipfile or none)
endif
BUILD_FLAGS = -trimpath -tags '$(filter-out all,$(GPU_DIRECT_BACKEND))' -ldflags '-X gdsbench/internal/cli.version=$(VERSION)'
export CGO_ENABLED = 0

.PHONY: gdsbench test race fuzz lint cross kernels kernels-check abi-check gpu-check bench docs clean

gdsbench:
	$(GO) build $(BUILD_FLAGS) -o $@ ./cmd/gdsbench

# Go's cache does not see that the tests compile C and build the program.
test:
	$(GO) test -count=1 ./...

race:
	CGO_ENABLED=1 $(GO) test -count=1 -race ./...

# A shared cache would replay findings with the paths of another checkout, past their nolint comments.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/build/lint-cache
lint:
	$(GO) vet -tags abi,rocm ./...
	golangci-lint run
	golangci-lint run --build-tags hipfile ./backend/hipfile

FUZZ = $(GO) test -run '^$$' -fuzztime $(or $(FUZZTIME),20000x) -fuzz

fuzz:
	$(FUZZ) ParseSize ./internal/units
	$(FUZZ) Directives ./internal/options
	$(FUZZ) Script ./internal/options

# Every build tag, on both architectures.
cross:
	set -e; for arch in amd64 arm64; do for tag in '' cufile hipfile none; do \
		GOARCH=$$arch $(GO) build -tags "$$tag" -o /dev/null ./cmd/gdsbench; \
		GOARCH=$$arch $(GO) vet -tags "$$tag" ./...; \
	done; done

# Both need Debian's clang-22 and lld-22.
kernels:
	kernels/build.sh kernels/objects

kernels-check:
	rm -rf build/kernels
	kernels/build.sh build/kernels
	diff -rq build/kernels kernels/objects

# Checks the bindings against the vendors' libraries and headers in SDK, which micromamba fills if
# it is missing. conda-forge has neither hipFile nor HIP's headers: ROCM=/opt/rocm adds those.
SDK ?= build/sdk
SDK_PACKAGES = libcufile=1.15 libcufile-dev=1.15 cuda-driver-dev cuda-cudart-dev hip-runtime-amd=6.3

abi-check: | $(SDK)
	GDSBENCH_SDK=$(abspath $(ROCM)):$(abspath $(SDK)) $(GO) test -count=1 -tags abi$(if $(ROCM),$(comma)rocm) -run ABI ./gpuruntime ./backend/...
comma = ,

$(SDK):
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge $(SDK_PACKAGES)

# A folder that tests a real GPU on a machine without Go: copy it there and run its `run`.
GPU_TESTS = backend backend/posix kernels internal/payload test

gpu-check:
	rm -rf build/gpu-check
	$(GO) build $(BUILD_FLAGS) -o build/gpu-check/gdsbench ./cmd/gdsbench
	$(GO) test -c -trimpath -ldflags -s -o build/gpu-check/ $(addprefix ./,$(GPU_TESTS))
	install test/gpu-check.sh build/gpu-check/run
	@echo 'Copy build/gpu-check to the GPU machine, and there: gpu-check/run DIRECTORY'

bench:
	$(GO) test -p 1 -run '^$$' -bench . -timeout 1h -v ./internal/engine ./internal/pattern ./internal/run ./kernels ./test

docs:
	$(GO) test ./internal/options -run ReferencePage -update

clean:
	rm -rf gdsbench build
