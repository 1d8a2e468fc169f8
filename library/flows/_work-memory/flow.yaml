description: Put one memory proposal to a person
inputs:
  rein: {description: The path of the rein program}
  item: {description: "The work item, as work-item-NNN"}
  proposal: {description: "Which of the latest report's proposals, from 0"}
steps:
  - id: offer
    run: ["{{ inputs.rein }}", work, step, offer, "{{ inputs.item }}", "{{ inputs.proposal }}"]
    output: {question: text, show: text, keepable: bool}

  - {id: keepable, condition: offer.keepable}

  - id: decide
    needs: keepable.true
    approve: "{{ offer.question }}"
    show: "{{ offer.show }}"
    hide_diff: true
    choices: [keep, decline]

  - id: dismiss
    needs: keepable.false
    approve: "{{ offer.question }}"
    show: "{{ offer.show }}"
    hide_diff: true
    choices: [decline]

  # A proposal that cannot be applied is put again, with the reason.
  - id: keep
    needs: decide.keep
    run: ["{{ inputs.rein }}", work, step, keep, "{{ inputs.item }}", "{{ inputs.proposal }}"]
    on_redo: offer

  - id: decline
    needs: [decide.decline, decide.failed, dismiss.decline, dismiss.failed]
    run: ["{{ inputs.rein }}", work, step, decline, "{{ inputs.item }}", "{{ inputs.proposal }}"]
