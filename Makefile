AGENTS := tools/agents/node_modules/.package-lock.json
MCP_CLIENT := tools/mcp-client/node_modules/.package-lock.json
NODE_RUNNERS := tools/runners/node_modules/.package-lock.json
PYTHON_RUNNERS := .tools/python/.installed
MAVEN_REPOSITORY := .tools/maven/.filled
JUST := .tools/just/bin/just
GITEA := .tools/gitea/bin/gitea
GH := .tools/gh/bin/gh
GLAB := .tools/glab/bin/glab
WEB := web/node_modules/.package-lock.json
PEER := bench/langgraph/node_modules/.package-lock.json
TEMPORAL := .tools/temporal/bin/temporal
LINTER := .tools/lint/bin/golangci-lint
LINTER_VERSION := 2.12.2
ACTIONLINT := .tools/actionlint/bin/actionlint
GORELEASER := .tools/goreleaser/bin/goreleaser
LIVE_DIR ?= .tools/live
LLAMA := $(LIVE_DIR)/llama/bin/llama-server
LIVE_MODEL := $(LIVE_DIR)/model.gguf
CONDA := micromamba create --quiet --yes --channel conda-forge --prefix

export PATH := $(PATH):$(CURDIR)/.tools/temporal/bin:$(CURDIR)/.tools/lint/bin

.PHONY: newest audit cross linter live bench torture fixture fuzz dist try-release build quick test lint tools web web-fresh web-test web-bench

build:
	CGO_ENABLED=0 go build -o rein ./cmd/rein

# These packages' tests start agent programs, test runners or servers.
SLOW := e2e|provider/(acp|claude|codex|gemini|opencode|mcp)|suite|suite/evidence|git/private|forge/forgetest

# `go test` shows no skip without -v, so the tests note theirs in a file, which is printed at the end.
LISTING_SKIPS = export REIN_SKIPS=$$(mktemp); \
	trap 'sort "$$REIN_SKIPS" | uniq -c | sed -E "s/ *([0-9]+)/SKIPPED \1 tests:/"; rm "$$REIN_SKIPS"' EXIT;

# With CI set, a test whose program is missing would fail.
quick:
	@$(LISTING_SKIPS) CI= go test -short $$(go list ./... | grep -Ev '/($(SLOW))$$')

# Go would cache a result though the binary or a program that the test starts has changed.
test: tools
	@$(LISTING_SKIPS) go test -count=1 -timeout 22m $(TESTFLAGS) ./... $(if $(TESTARGS),-args $(TESTARGS))
	@$(MAKE) --no-print-directory web-test

lint: linter $(WEB) $(PYTHON_RUNNERS)
	go vet -tags live ./...
	$(LINTER) run --build-tags live ./...
	cd web && npm run --silent lint
	$(dir $(PYTHON_RUNNERS))bin/ruff check --no-cache
	$(ACTIONLINT) .github/workflows/*.yml examples/github-actions/*.yml
	shellcheck .ci/run tools/licences tools/try-release
	shellcheck --shell=sh --exclude=SC2154 internal/suite/hooks/sh/*.sh # a shim sets variables for the files that it reads

# Each compiles every dependency again, so CI leaves them to a release.
cross:
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...

# The page's bundle is committed, so that building rein needs only Go.
web: $(WEB)
	cd web && npm run --silent types && npm run --silent build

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

bench: build $(PEER) .tools/task $(AGENTS)
	go build -o .tools/floor ./bench/floor
	go run ./bench $(BENCHFLAGS)
	CGO_ENABLED=0 go test ./e2e -run - -bench 'LargeRepository|StoredState|RealClaude' -benchtime 3x -timeout 1h

# The agent programs that a user would install today, in a folder of their own.
NEWEST ?= .tools/newest
newest:
	mkdir -p $(NEWEST)
	npm install --prefix $(NEWEST) --save-exact --no-audit --no-fund \
		@anthropic-ai/claude-code@latest @openai/codex@latest @google/gemini-cli@latest opencode-ai@latest
	@npm ls --prefix $(NEWEST)
	CI=1 REIN_AGENTS=$(abspath $(NEWEST)) go test -count=1 -p 1 -timeout 1h $(TESTFLAGS) \
		$(addprefix ./internal/provider/,acp claude codex gemini opencode)

# REIN_SEED chooses other flows. RACE=1 adds the race detector, which needs a C compiler and several times the CPU.
torture:
	REIN_RACE=$(RACE) REIN_KILLS=$(or $(KILLS),$(REIN_KILLS),1000) go test $(if $(RACE),-race) -count=1 -timeout 2h -v ./e2e \
		-run 'KillsAtRandom|Misbehaves|FullDisk|ReadOnlyState|SixteenRuns|LiveRun|SurvivesAStorm'

# Records runs in the stored format of this checkout. SCHEMA is the journal's version.
fixture: build
	sh e2e/testdata/stores/record.sh rein e2e/testdata/stores/runs-$(or $(SCHEMA),3)

# Flows against llama.cpp's server and a small model, on loopback. RUN chooses among the tests.
live: $(LLAMA) $(LIVE_MODEL) $(AGENTS)
	REIN_LIVE_DIR=$(abspath $(LIVE_DIR)) go test -tags live -count=1 -timeout 1h -v ./e2e -run '^TestLive$$/$(RUN)'

$(LLAMA):
	$(CONDA) $(abspath $(LIVE_DIR))/llama 'llama.cpp=9222=cpu*'

$(LIVE_MODEL): tools/live/model.py tools/live/requirements.txt
	python3 -m venv $(@D)/python
	$(@D)/python/bin/pip install --quiet --disable-pip-version-check --requirement tools/live/requirements.txt
	$(@D)/python/bin/python tools/live/model.py $@

fuzz:
	@go test -list '^Fuzz' ./... | awk '/^Fuzz/ { names[n++] = $$1 } /^ok/ { while (n) print $$2, names[--n] }' | \
		while read -r package name; do go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),3m) -fuzzminimizetime 2s $$package || exit; done

# A Go that is set to ignore go.mod's toolchain would build its own standard library's flaws into a release.
audit dist try-release: export GOTOOLCHAIN := auto

# VULNDB may name a copy of the vulnerability database, as file:///...
audit: build $(WEB)
	tools/licences >/dev/null
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(if $(VULNDB),-db $(VULNDB)) -mode binary rein
	cd web && npm audit --omit=dev

# In a repository with no origin, goreleaser would leave the commit out of the version.
dist: $(WEB) $(GORELEASER)
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.url GIT_CONFIG_VALUE_0="$(CURDIR)" $(GORELEASER) release --snapshot --clean

try-release: dist
	tools/try-release

# The pinned agent programs, MCP client, Temporal server, forge programs and test runners. Without npm, python3,
# mvn or micromamba, the tests that need what they fetch are skipped.
with = $(if $(shell command -v $(1)),$(2))
tools: $(call with,npm,$(AGENTS) $(MCP_CLIENT) $(NODE_RUNNERS)) $(call with,micromamba,$(TEMPORAL) $(JUST) $(GITEA) $(GH) $(GLAB)) \
	$(call with,python3,$(PYTHON_RUNNERS)) $(call with,mvn,$(MAVEN_REPOSITORY))

$(NODE_RUNNERS): tools/runners/package-lock.json
	cd tools/runners && npm ci --ignore-scripts --no-audit --no-fund

$(PYTHON_RUNNERS): tools/runners/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(MAVEN_REPOSITORY): tools/runners/maven/pom.xml
	rm -rf $(@D)-project && mkdir -p $(@D)
	cp -R $(<D) $(@D)-project
	mvn --batch-mode --quiet -Dmaven.repo.local=$(CURDIR)/$(@D) --file $(@D)-project test
	touch $@

$(JUST):
	$(CONDA) $(CURDIR)/.tools/just just=1.48.1

$(GITEA):
	$(CONDA) $(CURDIR)/.tools/gitea gitea=1.25.5

$(GH):
	$(CONDA) $(CURDIR)/.tools/gh gh=2.102.0

$(GLAB):
	$(CONDA) $(CURDIR)/.tools/glab glab=1.91.0

$(TEMPORAL):
	$(CONDA) $(CURDIR)/.tools/temporal temporalio-cli=1.7.0

.tools/task:
	$(CONDA) $(CURDIR)/.tools/go-task go-task=3.51.1
	ln -sf go-task/bin/task $@

$(PEER): bench/langgraph/package-lock.json
	cd bench/langgraph && npm ci --no-audit --no-fund

# The lock file lacks some systems' builds of opencode, which `npm ci` would refuse.
$(AGENTS): tools/agents/package-lock.json
	cd tools/agents && npm install --no-save --no-audit --no-fund

$(MCP_CLIENT): tools/mcp-client/package-lock.json
	cd tools/mcp-client && npm ci --no-audit --no-fund

$(GORELEASER):
	$(CONDA) $(CURDIR)/.tools/goreleaser goreleaser=2.11.2

linter: $(LINTER) $(ACTIONLINT)

$(ACTIONLINT):
ifneq ($(shell command -v micromamba),)
	$(CONDA) $(CURDIR)/.tools/actionlint actionlint=1.7.12
else
	GOBIN=$(CURDIR)/$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
endif

$(LINTER):
ifneq ($(shell command -v micromamba),)
	$(CONDA) $(CURDIR)/.tools/lint golangci-lint=$(LINTER_VERSION) shellcheck
else
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)
endif
