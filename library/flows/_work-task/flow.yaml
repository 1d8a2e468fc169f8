description: Do, verify and commit one task of a work item
inputs:
  rein: {description: The path of the rein program}
  item: {description: "The work item, as work-item-NNN"}
  id: {description: "The task, as task-NN"}
steps:
  - id: begin
    run: ["{{ inputs.rein }}", work, step, begin, "{{ inputs.item }}", "{{ inputs.id }}"]
    output: {due: bool, files: list, brief: text, suite: text}

  # If the tests cannot run until the task is done, there is nothing to compare with, and Verify alone judges.
  - id: suite
    after: begin
    if: begin.due && begin.suite != ""
    suite: "{{ begin.suite }}"

  - role: executor
    after: [suite, suite.failed]
    if: begin.due
    model: mid
    tools: [read, grep, write, edit, shell]
    env: {PYTHONDONTWRITEBYTECODE: 1}
    writes: "{{ begin.files }}"
    protect: .flow/
    repair: 2
    gates: [{gate: command, command: ["{{ inputs.rein }}", work, step, check-task, "{{ inputs.item }}", "{{ inputs.id }}", "{file}"]}]

  - id: proof
    if: suite.status == "ok"
    run: "true"
    gates: [tests]
    on_redo: executor

  # What a git hook refuses goes back to the executor.
  - id: commit
    run: ["{{ inputs.rein }}", work, step, commit, "{{ inputs.item }}", "{{ inputs.id }}"]
    on_redo: executor

  - id: record
    run: ["{{ inputs.rein }}", work, step, record, "{{ inputs.item }}", "{{ inputs.id }}"]
