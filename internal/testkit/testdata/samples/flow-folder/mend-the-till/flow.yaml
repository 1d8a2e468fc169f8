name: mend the till
retro: true
investigate: off
lead: none
steps:
  - role: tester
    prompt: tester.md
    writes: tests
    must_produce: "FAILS:"
    gates:
      - gate: red-test
        red: true
        command: ["node", "--test", "{test}"]
  # only this step may touch the till itself
  - role: patcher
    prompt: patcher.md
    writes: product
    writes_tests: true
    on_redo: tester
    gates:
      - gate: red-test
        red: false
      - gate: red-first
        command: ["node", "--test", "--test-reporter=junit", "--test-reporter-destination={results}", "{test}"]
        results: junit
      - gate: command
        command: ["npm", "test"]
        expect: 0
        timeout: 90
  - role: verify
    prompt: verify.md
    writes: none
    on_redo: patcher
    gates:
      - gate: verdict
verify: "off"
spec_files: read-only
promises:
  inputs: a receipt that adds up wrongly
  outputs: a till that gets it right
  invariants:
    - prices stay in whole cents
max_calls: 8
timeout: 200
retries: 1
