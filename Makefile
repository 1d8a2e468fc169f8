AGENTS := tools/agents/node_modules/.package-lock.json
MCP_CLIENT := tools/mcp-client/node_modules/.package-lock.json
WEB := web/node_modules/.package-lock.json
LINTER := .tools/golangci-lint
LINTER_VERSION := v2.15.0

.PHONY: build test lint tools web web-fresh web-test web-bench

build:
	CGO_ENABLED=0 go build -o rein ./cmd/rein

test: tools
	go test -timeout 18m $(TESTFLAGS) ./... $(if $(TESTARGS),-args $(TESTARGS))
	@$(MAKE) --no-print-directory web-test

lint: $(LINTER) $(WEB)
	go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(LINTER) run ./...
	cd web && npm run --silent lint

# The page's bundle is committed, so that building rein needs only Go.
web: $(WEB)
	cd web && npm run --silent build

web-fresh: $(WEB)
	cd web && npm run --silent build -- --outDir node_modules/.fresh --emptyOutDir
	@diff -rq web/dist web/node_modules/.fresh || { echo "web/dist is stale: run make web, and commit it"; exit 1; }

ifneq ($(and $(shell command -v npm),$(shell command -v chromium)),)
web-test: $(WEB)
	cd web && npm test --silent
else
web-test:
	@echo "SKIPPED: the page's tests need npm and chromium on PATH"; test -z "$$CI"
endif

web-bench: $(WEB)
	cd web && npm run --silent bench

$(WEB): web/package-lock.json
	cd web && npm ci --no-audit --no-fund

# The pinned agent programs and MCP client. Without npm, the tests that need them are skipped.
tools: $(if $(shell command -v npm),$(AGENTS) $(MCP_CLIENT))

$(AGENTS): tools/agents/package-lock.json
	cd tools/agents && npm ci --no-audit --no-fund

$(MCP_CLIENT): tools/mcp-client/package-lock.json
	cd tools/mcp-client && npm ci --no-audit --no-fund

$(LINTER):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
