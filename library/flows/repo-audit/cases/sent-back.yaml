description: A finding whose severity is too high is sent back
live: false
history: {message: Add a greeting, files: {hello.sh: "echo $1\n"}}
replies:
  worker: &low "- **low** `hello.sh:1`: $1 is not quoted."
  merge: ["- **high** `hello.sh:1`: $1 is not quoted.", *low]
  reviewer: ["VERDICT: redo\nThat does little harm.", "VERDICT: ok"]
expect:
  steps: [survey, "worker[0]", merge, reviewer: redo, merge, reviewer, report]
  result: "- **low** `hello.sh:1`[...]"
