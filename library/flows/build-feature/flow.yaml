description: Turn a specification into a plan, failing tests, the code and a review
inputs:
  test: {default: "", description: "The command that runs the tests. By default it is `test` in rein.yaml, or is found."}
promises:
  inputs: A specification, as the task, and a project whose tests run.
  outputs: Tests that failed without the feature, and reviewed code that makes them pass and breaks no other.
commit: "{{ coder.text }}"
result: |
  {{ coder.text }}

  {{ tester.text }}

steps:
  - {id: suite, flow: _test-suite, with: {test: "{{ inputs.test }}"}}

  - role: planner
    model: high
    tools: [read, grep]

  - role: tester
    model: mid
    tools: [read, grep, write, edit, shell]
    repair: 2
    gates: [{gate: tests, claim: shows-gap}]

  - role: coder
    model: mid
    tools: [read, grep, write, edit, shell]
    reports: [planner, tester]
    repair: 3
    gates: [{gate: tests, claim: fixes}]

  - role: reviewer
    model: high
    tools: [read, grep, shell]
    reports: [coder, tester, planner]
    output:
      back_to: {type: [coder, tester], optional: true, description: "After a redo: tester if a test is wrong, else coder"}
    on_redo: '{{ reviewer.back_to ?? "coder" }}'
