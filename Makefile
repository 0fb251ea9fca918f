MODULE := github.com/gaggle/gaggle
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# The race detector needs a C compiler; without one the tests run without it.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# These tests drive Chromium and onnxruntime.
SLOW := $(MODULE)/e2e/browser $(MODULE)/e2e/export

.PHONY: build run sites test test-slow test-binary compat agree pooled emulated bench simulate chaos fuzz lint gen gen-thrift gen-kernels dist clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X $(MODULE)/internal/base/version.stamped=$(VERSION)' -o bin/gaggle ./cmd/gaggle

run: build
	@bash scripts/run.sh

sites: build
	@bash scripts/sites.sh $(SITES) $(TRAIN)

# By default the race detector sleeps for a second after each package.
test test-slow: export GORACE := atexit_sleep_ms=0

# The go command caches a test's result by the binary that it ran, so that must be current first.
test test-slow: test-binary

test-binary:
	go build -o bin/test/gaggle ./cmd/gaggle

test:
	go test $(RACE) $(filter-out $(SLOW),$(shell go list ./...))

test-slow:
	go test $(RACE) $(SLOW)

compat:
	go test -tags compat ./e2e/compat ./e2e/toyfamily -count=1

agree:
	go test -tags tables ./e2e/export -count=1 -timeout 60m -v -args -rounds=$(ROUNDS)

pooled:
	go test -tags tables ./e2e/pooled -count=1 -timeout 6h -v

# The race detector does not run under qemu, and whole trainings take minutes there.
emulated:
	GOARCH=arm64 CGO_ENABLED=0 go test -short -exec qemu-aarch64 ./ml/... ./model/... ./internal/learn/trees/...
	go test -tags emulated ./e2e/arm64 -count=1

bench: build
	go run ./internal/dev/bench $(BENCH)

simulate:
	go test ./coordinator/internal/sched -run TestSimulation -count=1 -timeout 30m -v -args -schedules 100000

chaos:
	go test -tags chaos ./e2e/chaos -count=1 -timeout 30m -v

fuzz:
	bash scripts/dev/fuzz.sh

lint:
	golangci-lint run ./...
	cd ml/internal/kernel/gen && golangci-lint run ./...

gen: gen-thrift gen-kernels

gen-thrift:
	rm -rf gen-go internal/cluster/link/sitecalls
	thrift -r --gen go:package_prefix=$(MODULE)/gen-go/,skip_remote thrift/gaggle.thrift
	thrift -out internal/cluster/link --gen go:skip_remote thrift/site.thrift
	gofmt -w gen-go internal/cluster/link/sitecalls

gen-kernels:
	go generate ./ml/... ./internal/learn/trees/...

dist:
	VERSION='$(VERSION)' bash scripts/dev/dist.sh

clean:
	rm -rf bin dist
