name: supplier-survey
steps:
  - role: planner
    prompt: planner.md
    provider:
      provider: cli
  - role: worker
    prompt: worker.md
    fanout: true
    workers: 2
    preflight:
      mode: flag
      threshold: 0.5
  - role: merge
    prompt: merge.md
    gates:
      - gate: length
        max_lines: 25
      - gate: regex
        pattern: "roughly|about [0-9]"
        present: false
context:
  command: ["ledger", "mcp"]
  tool: late_deliveries
  arguments: {since: "march"}
max_tokens: 90000
# the mill takes orders until noon
schedule: monday
workers: 2
