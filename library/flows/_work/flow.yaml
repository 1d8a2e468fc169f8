description: Plan, execute and review a work item, for `rein work start`
inputs:
  rein: {description: The path of the rein program}
  item: {description: "The work item, as work-item-NNN"}
promises:
  inputs: A work item in .flow, with its goal as the task.
  outputs: A reviewed commit for each task, and in memory only what a person has approved.
watch: .flow

x-agent: &agent
  model: high
  tools: [read, grep, write, edit, shell]
  env: {PYTHONDONTWRITEBYTECODE: 1}

x-given: &given {rein: "{{ inputs.rein }}", item: "{{ inputs.item }}"}

steps:
  - id: open
    run: ["{{ inputs.rein }}", work, step, open, "{{ inputs.item }}"]
    output: {plan: bool, brief: text}

  - <<: *agent
    prompt: planner.md
    after: open
    if: open.plan
    writes: [".flow/work-items/{{ inputs.item }}/plan.md", ".flow/work-items/{{ inputs.item }}/tasks/"]
    repair: 2
    gates: [{gate: command, command: ["{{ inputs.rein }}", work, step, check-plan, "{{ inputs.item }}"]}]

  # A send-back to a sub-flow reaches only that sub-flow, so every reviewer starts cold.
  - {id: build, flow: _work-tasks, with: *given}

  - id: critic
    run: ["{{ inputs.rein }}", work, step, critic, "{{ inputs.item }}"]
    output: {brief: text, files: list}

  - <<: *agent
    prompt: reviewer.md
    after: critic
    writes: "{{ critic.files }}"
    repair: 1
    gates: [{gate: command, command: ["{{ inputs.rein }}", work, step, check-report, "{{ inputs.item }}", "{file}"]}]

  - id: report
    run: ["{{ inputs.rein }}", work, step, report, "{{ inputs.item }}", "{{ reviewer.file }}"]
    output: {route: [none, planner, executor, blocked], findings: text, fix: text, proposals: number}

  # A run that is blocked has this for its result.
  - id: diagnosis
    if: report.route == "blocked"
    run: printf '%s\n' {{ report.findings }}

  - id: blocked
    if: report.route == "blocked"
    fail: |
      {{ report.fix }}

      The review is blocked. Once that is put right, `rein work start --work-item {{ inputs.item }}` has the work reviewed again.

  - id: replan
    if: report.route == "planner"
    run: &send-back printf '%s\n' {{ report.findings }}; exit 1
    on_redo: planner

  - id: rework
    if: report.route == "executor"
    run: *send-back
    on_redo: build

  - id: memory
    each: 0..(int(report.proposals) - 1)
    workers: 1
    flow: _work-memory
    with: {<<: *given, proposal: "{{ item }}"}

  - id: complete
    run: ["{{ inputs.rein }}", work, step, complete, "{{ inputs.item }}"]
    output: {summary: text}

  - id: summary
    run: printf '%s\n' {{ complete.summary }}
