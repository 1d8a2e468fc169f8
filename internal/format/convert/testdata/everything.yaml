name: Everything
description: One of each.
inputs:
  version: {default: "1.10", description: A version}
  who: {}
promises:
  inputs: notes
  invariants:
    - every line names a file
    - {text: it is short, gate: {gate: length, max_lines: 9}}
result: '{{ worker.text }}'
max_cost: 1.5
max_calls: 12
max_tokens: 100000
send_backs: 0
workers: 4
deadline: 2h
on_limit: wait
provider: {name: cli, command: [/opt/my tools/claude], billing: subscription}
tiers:
  worker: low
workdir: ../app
worktree: true
context:
  command: [rank, mcp]
  arguments:
    deep: true
    top: 5
schedule: sunday
cron: 30 2 * * *
timezone: UTC

steps:
  - role: worker
    ask: |-
      Do {{ task }} in {INBOX}; {other} stays.

      Mind {{ inputs.who }}.
    seed: [{role: system, text: Be brief.}, {text: Hello}]
    model: high
    effort: low
    temperature: 0
    tools: []
    mcp: [github]
    writes: none
    allow: [/data]
    must_produce: 'FAILS:'
    repair: 1
    max_cost: 0.25
    preflight: {mode: park}
    output: {answer: ["yes", "no"], note: {type: text, optional: true}, data: json}
    env:
      N: "1"
    timeout: 1m30s
    retries: 2
    gates:
      - red-test
      - {gate: regex, pattern: ^ok, present: false}
      - {gate: command, command: [lint, '{file}'], timeout: 2m, cold: {command: "true"}}
      - {gate: red-first, command: 'pytest {test}', results: junit}
      - verdict
      - coverage
      - reject
      - {gate: quote, source: docs}

  - id: Strict
    role: critic
    ask: |-
      Answer with

        VERDICT: ok
    continues: worker
    reports: [worker]
    provider: {name: command, command: [agent, --fast]}
    timeout: 1m30s
    retries: 1
    pause: user

  - if: item != "b"
    each: '["a",1]'
    run: [echo, '{{ round }}']
    workers: 2
    keep_going: true
    timeout: 1m30s
    on_redo: Strict

  - condition: "true"
    timeout: 1m30s

  - needs: condition-4.true
    approve: Go?
    choices: ["yes", "no"]
    show: '{{ worker.text }}'

  - join: [approve-5.yes, run-3.failed]
    first: true
    timeout: 1m30s

  - flow: main-2
    with:
      task: '{{ task }}'
      list: '["a"]'
    on_redo: '{{ worker.answer }}'

  - media: video
    ask: A cat
    provider: veo
    model: fast
    size: 720p
    duration: 4s
    path: cat.mp4
    timeout: 1m30s
    retries: 1

  - write: out.md
    append: true
    content: ""
    timeout: 1m30s

  - emit: ready
    data: x
    timeout: 1m30s

  - wait: go
    timeout: 36h

  - needs: []
    sleep: 500ms

  - stop: wait-11
    timeout: 1m30s

  - log: '{{ run.id }}'
    timeout: 1m30s

  - fail: No.
    timeout: 1m30s

  - after: [worker, critic.failed]
    needs_all: true
    tool: post
    dir: site
    stdin: '{{ run.now }}'
    timeout: 1m30s

  - fanout: true
    run: ls
    shell: bash
    stdin: ""
    worktree: true
    timeout: 1m30s
