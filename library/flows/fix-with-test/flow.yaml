description: Turn a bug report into a failing test, a patch and a review
inputs:
  test: {default: "", description: "The command that runs the tests. By default it is found, for Go, Rust, Node and Python."}
promises:
  inputs: A bug report, as the task, and a project whose tests pass.
  outputs: A test that failed before the patch, and a reviewed patch with which the whole suite passes.
result: |
  {{ patcher.text }}

  {{ tester.text }}

# Python would take its cached bytecode for a file edited within the same second.
x-env: &env {PYTHONDONTWRITEBYTECODE: 1}

steps:
  - {id: suite, flow: _test-suite, with: {test: "{{ inputs.test }}"}}

  - role: tester
    model: mid
    tools: [read, grep, write, edit, shell]
    writes: tests
    env: *env
    repair: 2
    gates:
      - gate: command
        command: |
          log=$(sh -c {{ suite.command }} 2>&1); code=$?
          printf '%s\n\n' "$log"
          case $code in
            0) echo "The suite still passes, so no test shows the bug yet."; exit 1 ;;
            126 | 127) exit $code ;;
          esac
          if printf '%s\n' "$log" | grep -qiE '^(error: )?no tests? (ran|found|files found)|\[(build|setup) failed\]|^error: could not compile|errors? during collection|failed to import test module'; then
            echo "The new test did not run. It must build and load, and then fail because of the bug."; exit 1
          fi
          echo "The suite is red: the new test shows the bug."

  - role: patcher
    model: mid
    tools: [read, grep, write, edit, shell]
    writes: product
    protect: ["{{ suite.config }}"]
    env: *env
    repair: 2
    gates: [{gate: command, command: [sh, -c, "{{ suite.command }}"]}]

  - role: reviewer
    model: high
    tools: [read, grep, shell]
    reports: [patcher, tester]
    env: *env
    on_redo: patcher
