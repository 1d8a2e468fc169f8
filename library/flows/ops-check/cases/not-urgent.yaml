description: With fail_on, something to watch does not fail the run
inputs: {logs: ., fail_on: urgent}
files: {a.log: "WARN one mail was slow\n"}
replies:
  worker: "## Act now\nNothing.\n\n## Watch\n- `a.log:1` | A mail was slow."
  reviewer: "VERDICT: ok"
expect:
  skipped: [refuse]
  result: "[...]`a.log:1`[...]"
