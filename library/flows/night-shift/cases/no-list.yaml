description: A list that is not committed is not in the worktree, and the run says so
inputs: {jobs: cat absent.txt}
expect:
  status: failed
  message: "[...]absent.txt[...]full path."
