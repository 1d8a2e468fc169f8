description: Design a flow from a description, for `rein new NAME --describe`
inputs:
  rein: {description: The path of the rein program}
  kinds: {description: "The kinds of step, one to a line"}
  pages: {description: "The reference, as a JSON list of {kind, text}. A page with no kind is always needed."}
promises:
  inputs: What the flow is to do, as the task.
  outputs: A flow.yaml in which `rein check` finds no error.
max_cost: 2
steps:
  - role: selector
    model: low
    tools: []

  - id: reference
    each: filter(fromJSON(inputs.pages), .kind in ["", "agent"] || lower(selector.text) contains .kind)
    run: printf %s {{ item.text }}

  - role: designer
    model: high
    tools: []
    repair: 3
    gates:
      - gate: command
        command: |
          mkdir -p draft
          if grep -q '^```' {file}; then awk '/^```/ { fences++; next } fences == 1' {file}; else cat {file}; fi > draft/flow.yaml
          {{ inputs.rein }} check draft/flow.yaml --no-project-config

  - id: draft
    run: [cat, draft/flow.yaml]
