description: Design a .flw file from a description, for `rein new NAME.flw --describe`
inputs:
  rein: {description: The path of the rein program}
  types: {description: "The node types, one to a line"}
  path: {description: The file to write}
promises:
  inputs: What the flow is to do, as the task.
  outputs: A .flw file in which `rein check` finds no error.
max_cost: 2
steps:
  - role: selector
    model: low
    tools: []
    repair: 2
    gates:
      - {gate: command, command: "{{ inputs.rein }} --no-project-config flw-step select {file}"}

  - id: records
    run: "{{ inputs.rein }} --no-project-config flw-step records {{ selector.file }}"

  - role: designer
    model: high
    tools: []
    repair: 2
    gates:
      - {gate: command, command: "{{ inputs.rein }} --no-project-config flw-step check {{ selector.file }} {file}"}

  - id: write
    run: "{{ inputs.rein }} --no-project-config flw-step write {{ selector.file }} {{ designer.file }} {{ inputs.path }}"
