version: "2"

linters:
  default: standard
  disable: [govet] # make lint runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - funlen
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    dupl:
      threshold: 120
    funlen:
      lines: 70
      statements: 45
    gocognit:
      min-complexity: 22
    modernize:
      disable: [stringsbuilder] # it cannot tell a loop of three from a long one
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        the-model-and-the-engine-are-pure:
          files: ["**/internal/flow/*.go", "**/internal/engine/*.go", "!$test"]
          deny:
            - {pkg: os, desc: no I/O here}
            - {pkg: net, desc: no I/O here}
            - {pkg: math/rand, desc: the same events must give the same commands}
            - {pkg: rein/internal/journal, desc: the journal stores the engine's events}
            - {pkg: rein/internal/step, desc: steps carry out the engine's commands}
            - {pkg: rein/internal/host, desc: hosts drive the engine}
            - {pkg: rein/internal/provider, desc: providers use the model}
        nothing-after-a-reader-knows-the-format:
          files:
            - "**/internal/{flow,check,engine,journal,host,step,prompt,gate,provider,meter,media}/**"
            - "!$test"
          deny:
            - {pkg: rein/internal/format, desc: only the model is known here}
        the-fronts-are-on-top:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp}/**", "!$test"]
          deny:
            - {pkg: rein/internal/cli, desc: nothing imports a front}
            - {pkg: rein/internal/server, desc: nothing imports a front}
            - {pkg: rein/internal/mcp$, desc: nothing imports a front}
        the-operations-are-above-their-parts:
          files:
            - "**/internal/{flow,check,engine,journal,host,step,prompt,gate,provider,meter,media,format,proc,repo}/**"
            - "!$test"
          deny:
            - {pkg: rein/internal/app, desc: app assembles these parts}
        the-fronts-go-through-app:
          files: ["**/internal/{cli,server,mcp}/**", "!$test"]
          deny:
            - {pkg: rein/internal/step, desc: use app}
            - {pkg: rein/internal/host, desc: use app}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # A table of cases is long, and that is its job.
      - {path: _test\.go, linters: [funlen]}

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: rein
    goimports:
      local-prefixes: [rein]
