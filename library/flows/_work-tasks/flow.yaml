description: Do a work item's open tasks, in dependency order
inputs:
  rein: {description: The path of the rein program}
  item: {description: "The work item, as work-item-NNN"}
steps:
  - id: queue
    run: ["{{ inputs.rein }}", work, step, queue, "{{ inputs.item }}"]
    output: {open: list}

  - id: tasks
    each: queue.open
    workers: 1
    flow: _work-task
    with: {rein: "{{ inputs.rein }}", item: "{{ inputs.item }}", id: "{{ item }}"}
