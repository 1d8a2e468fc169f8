description: Turn a bug report into a failing test, a patch and a review
inputs:
  test: {default: "", description: "The command that runs the tests. By default it is `test` in rein.yaml, or is found."}
promises:
  inputs: A bug report, as the task, and a project whose tests run.
  outputs: A test that failed before the patch, and a reviewed patch that makes it pass and breaks no other.
commit: "{{ patcher.text }}"
result: |
  {{ patcher.text }}

  {{ tester.text }}

steps:
  - {id: suite, flow: _test-suite, with: {test: "{{ inputs.test }}"}}

  - role: tester
    model: mid
    tools: [read, grep, write, edit, shell]
    repair: 2
    gates: [{gate: tests, claim: shows-bug}]

  - role: patcher
    model: mid
    tools: [read, grep, write, edit, shell]
    repair: 2
    gates: [{gate: tests, claim: fixes}]

  - role: reviewer
    model: high
    tools: [read, grep, shell]
    reports: [patcher, tester]
    output:
      back_to: {type: [patcher, tester], optional: true, description: "After a redo: tester if a test is wrong, else patcher"}
    on_redo: '{{ reviewer.back_to ?? "patcher" }}'
