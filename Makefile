AGENTS := tools/agents/node_modules/.package-lock.json
MCP_CLIENT := tools/mcp-client/node_modules/.package-lock.json
LINTER := .tools/golangci-lint
LINTER_VERSION := v2.15.0

.PHONY: build test lint tools

build:
	CGO_ENABLED=0 go build -o rein ./cmd/rein

test: tools
	go test -timeout 18m $(TESTFLAGS) ./... $(if $(TESTARGS),-args $(TESTARGS))

lint: $(LINTER)
	go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(LINTER) run ./...

# The pinned agent programs and MCP client. Without npm, the tests that need them are skipped.
tools: $(if $(shell command -v npm),$(AGENTS) $(MCP_CLIENT))

$(AGENTS): tools/agents/package-lock.json
	cd tools/agents && npm ci --no-audit --no-fund

$(MCP_CLIENT): tools/mcp-client/package-lock.json
	cd tools/mcp-client && npm ci --no-audit --no-fund

$(LINTER):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
