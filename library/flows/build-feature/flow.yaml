description: Turn a specification into a plan, failing tests, the code and a review
inputs:
  test: {default: "", description: "The command that runs the tests. By default it is found, for Go, Rust, Node and Python."}
promises:
  inputs: A specification, as the task, and a project whose tests pass.
  outputs: Tests that failed without the feature, and reviewed code with which the whole suite passes.
result: |
  {{ coder.text }}

  {{ tester.text }}

# Python would take its cached bytecode for a file edited within the same second.
x-env: &env {PYTHONDONTWRITEBYTECODE: 1}

steps:
  - {id: suite, flow: _test-suite, with: {test: "{{ inputs.test }}"}}

  - role: planner
    model: high
    tools: [read, grep]

  - role: tester
    model: mid
    tools: [read, grep, write, edit, shell]
    writes: tests
    env: *env
    repair: 2
    gates:
      # A build error counts as red here: the tests call what does not exist yet.
      - gate: command
        command: |
          log=$(sh -c {{ suite.command }} 2>&1); code=$?
          printf '%s\n\n' "$log"
          case $code in 126 | 127) exit $code ;; esac
          if [ $code = 0 ] || printf '%s\n' "$log" | grep -qiE '^(error: )?no (tests? (ran|found|files found)|packages to test)'; then
            echo "No test fails, so none needs the feature yet."; exit 1
          fi

  - role: coder
    model: mid
    tools: [read, grep, write, edit, shell]
    reports: [planner, tester]
    writes: product
    protect: ["{{ suite.config }}"]
    env: *env
    repair: 3
    gates: [{gate: command, command: [sh, -c, "{{ suite.command }}"]}]

  - role: reviewer
    model: high
    tools: [read, grep, shell]
    reports: [coder, tester, planner]
    env: *env
    on_redo: coder
