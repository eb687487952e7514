export CGO_ENABLED := 0
export RAPID_SEED ?= 1
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BUILDFLAGS := -trimpath -ldflags "-X github.com/seedlog/seedlog/internal/platform/release.version=$(VERSION)"

.PHONY: build install wasm run test lint demo web bench bench-quick dist clean

build: wasm ## logd and logcli, in bin/
	go build $(BUILDFLAGS) -o bin/ ./cmd/logd ./cmd/logcli

install: wasm ## the same, where go install puts programs
	go install $(BUILDFLAGS) ./cmd/logd ./cmd/logcli

wasm: ## the browser's verifier, for logd to embed
	go generate ./internal/web/...

run: build ## a log on 127.0.0.1:8480, kept in data/
	bin/logd serve --data data

# The end-to-end tests mostly wait, so more packages run at once than there may be cores.
test: wasm
	go test -trimpath -p 4 -timeout 30m ./...

lint:
	go vet -trimpath ./...
	golangci-lint run ./...
	GOOS=js GOARCH=wasm go vet -trimpath ./cmd/verifier/...
	GOOS=js GOARCH=wasm golangci-lint run ./cmd/verifier/...
	cd bench && go vet -trimpath ./... && golangci-lint run ./...
	tsc -p internal/web
	tsc -p api/fairness
	tsc -p examples/node

demo: build ## a log, two casinos and a monitor to try things on
	scripts/demo.sh

web: wasm ## the verifier in site/: as one file, and as a static site for the policy file POLICY
	scripts/web.sh $(POLICY)

bench: build ## seedlog beside Tessera and Rekor
	go -C bench run -trimpath . -bin ../bin $(BENCHFLAGS)

bench-quick:
	$(MAKE) bench BENCHFLAGS=-quick

dist: wasm ## release archives in dist/
	scripts/dist.sh

clean:
	rm -rf bin dist site
