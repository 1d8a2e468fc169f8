description: Do one job of night-shift, with a review and one chance to rework it
inputs:
  test: {default: "", description: The command that runs the tests. By default it is found.}
commit: "{{ account.text }}"
result: "{{ account.text }}"

x-work: &work
  role: worker
  model: mid
  tools: [read, grep, write, edit, shell]
  repair: 2
  gates: [tests]

x-review: &review
  role: inspector
  model: high
  tools: [read, grep, shell]
  writes: none
  output: {approved: bool, findings: text}

# The second round is spelt out, and is not a send-back: past its limit a send-back
# waits for a person, and would hold up the other jobs' branch until morning.
steps:
  - {id: suite, flow: _test-suite, with: {test: "{{ inputs.test }}"}}
  - {<<: *work, id: work}
  - {<<: *review, id: review}
  - {<<: *work, id: rework, if: "!review.approved", reports: [work, review]}
  - {<<: *review, id: second_review, if: "!review.approved", reports: [rework, review]}

  - id: refuse
    if: "!review.approved && !second_review.approved"
    run: printf 'The reviewer refused it twice:\n%s\n' {{ second_review.findings }} >&2; exit 1

  - id: account
    run: if [ {{ rework.status }} = ok ]; then cat {{ rework.file }}; else cat {{ work.file }}; fi
