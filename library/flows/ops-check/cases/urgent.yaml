description: With fail_on, something to act on now ends the run with a fail step
inputs: {logs: ., fail_on: urgent}
files: {a.log: "ERROR the disk is full, and no order can be saved\n"}
replies:
  worker: "## Act now\n\n- `a.log:1` | Free space."
  reviewer: "VERDICT: ok"
expect:
  status: failed
  cause: fail step
  result: "[...]`a.log:1`[...]"
