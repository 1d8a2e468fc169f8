description: Logs with no trouble call no agent
inputs: {logs: .}
files: {a.log: "INFO all is well\n"}
expect:
  steps: [scan, troubled: false, quiet]
