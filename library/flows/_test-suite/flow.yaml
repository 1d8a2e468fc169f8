description: Run the project's tests before any work starts
inputs:
  test: {default: "", description: The command that runs the tests. By default it is found.}
steps:
  - {id: start, suite: "{{ inputs.test }}"}
