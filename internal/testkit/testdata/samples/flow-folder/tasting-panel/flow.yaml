name: tasting-panel
steps:
  - role: worker
    prompt: worker.md
  - role: reviewer
    prompt: sweet-tooth.md
    tools: [read, grep]
  - role: reviewer
    prompt: purist.md
  - role: judge
    prompt: judge.md
    reports: [worker, reviewer]
schedule: daily
journal: false
provider:
  provider: fake
