description: A report that makes too little of an error is sent back
live: false
inputs: {logs: .}
files: {a.log: "ERROR the disk is full\n"}
replies:
  worker:
    - "## Act now\nNothing.\n\n## Watch\n- `a.log:1` | The disk is full."
    - "## Act now\n- `a.log:1` | The disk is full."
  reviewer: ["VERDICT: redo\nA full disk cannot wait.", "VERDICT: ok"]
expect:
  calls: 4
  result: "[...]## Act now\n- `a.log:1` | The disk is full."
