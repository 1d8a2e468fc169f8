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
    - exhaustive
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
    exhaustive:
      explicit-exhaustive-switch: true # the switches that must know every kind of step say so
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
          files: ["**/internal/flow/*.go", "**/internal/engine/**", "!$test"]
          deny:
            - {pkg: os, desc: no I/O here}
            - {pkg: net, desc: no I/O here}
            - {pkg: math/rand, desc: the same events must give the same commands}
            - {pkg: rein/internal/provider, desc: providers use the model}
        nothing-after-a-reader-knows-the-format:
          files: ["**/internal/{host,check,step,journal,engine}/**", "!$test"]
          deny:
            - {pkg: rein/internal/format, desc: only the model is known here}
        the-fronts-go-through-app:
          files: ["**/internal/{cli,server,mcp}/**", "!$test"]
          deny:
            - {pkg: rein/internal/step$, desc: use app}
            - {pkg: rein/internal/host, desc: use app}
        # The layers, from the top. Only a folder itself, and those above it, may import it.
        cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny: [{pkg: rein/internal/cli, desc: it is a higher layer}]
        server:
          files: ["**/internal/**", "!**/internal/{cli,server}/**", "!$test"]
          deny: [{pkg: rein/internal/server, desc: it is a higher layer}]
        mcp:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp}/**", "!$test"]
          deny: [{pkg: rein/internal/mcp, desc: it is a higher layer}]
        app:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app}/**", "!$test"]
          deny: [{pkg: rein/internal/app, desc: it is a higher layer}]
        eval:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval}/**", "!$test"]
          deny: [{pkg: rein/internal/eval, desc: it is a higher layer}]
        work:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work}/**", "!$test"]
          deny: [{pkg: rein/internal/work, desc: it is a higher layer}]
        schedule:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule}/**", "!$test"]
          deny: [{pkg: rein/internal/schedule, desc: it is a higher layer}]
        team:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team}/**", "!$test"]
          deny: [{pkg: rein/internal/team, desc: it is a higher layer}]
        run:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run}/**", "!$test"]
          deny: [{pkg: rein/internal/run, desc: it is a higher layer}]
        host:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host}/**", "!$test"]
          deny: [{pkg: rein/internal/host, desc: it is a higher layer}]
        check:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check}/**", "!$test"]
          deny: [{pkg: rein/internal/check, desc: it is a higher layer}]
        step:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step}/**", "!$test"]
          deny: [{pkg: rein/internal/step, desc: it is a higher layer}]
        journal:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal}/**", "!$test"]
          deny: [{pkg: rein/internal/journal, desc: it is a higher layer}]
        settings:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings}/**", "!$test"]
          deny: [{pkg: rein/internal/settings, desc: it is a higher layer}]
        engine:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine}/**", "!$test"]
          deny: [{pkg: rein/internal/engine, desc: it is a higher layer}]
        format:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format}/**", "!$test"]
          deny: [{pkg: rein/internal/format, desc: it is a higher layer}]
        forge:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge}/**", "!$test"]
          deny: [{pkg: rein/internal/forge, desc: it is a higher layer}]
        provider:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider}/**", "!$test"]
          deny: [{pkg: rein/internal/provider, desc: it is a higher layer}]
        flow:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow}/**", "!$test"]
          deny: [{pkg: rein/internal/flow, desc: it is a higher layer}]
        meter:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow,meter}/**", "!$test"]
          deny: [{pkg: rein/internal/meter, desc: it is a higher layer}]
        suite:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow,meter,suite}/**", "!$test"]
          deny: [{pkg: rein/internal/suite, desc: it is a higher layer}]
        git:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow,meter,suite,git}/**", "!$test"]
          deny: [{pkg: rein/internal/git, desc: it is a higher layer}]
        text:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow,meter,suite,git,text}/**", "!$test"]
          deny: [{pkg: rein/internal/text, desc: it is a higher layer}]
        sys:
          files: ["**/internal/**", "!**/internal/{cli,server,mcp,app,eval,work,schedule,team,run,host,check,step,journal,settings,engine,format,forge,provider,flow,meter,suite,git,text,sys}/**", "!$test"]
          deny: [{pkg: rein/internal/sys, desc: it is a higher layer}]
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
