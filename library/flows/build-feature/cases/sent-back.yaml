description: The tests fail until the feature is built, and the reviewer's findings go to the coder
task: greet takes the word to say
inputs: {test: sh tests/run.sh}
files:
  greet.sh: greet() { echo hello; }
  tests/run.sh: |
    . ./greet.sh
    for test in tests/*_test.sh; do [ ! -e "$test" ] || . "./$test" || exit 1; done

replies:
  planner: Give greet an argument.
  tester: {say: bye_test.sh says bye., writes: {tests/bye_test.sh: '[ "$(greet bye)" = bye ]'}}
  coder:
    - {say: It says its argument., writes: {greet.sh: 'greet() { echo "$1"; }'}}
    - {say: "It says its argument, or hello.", writes: {greet.sh: 'greet() { echo "${1:-hello}"; }'}}
  reviewer:
    - "VERDICT: redo\nWith no argument it must still say hello."
    - "VERDICT: ok"

expect:
  steps: [suite/start, planner, tester, coder, reviewer: redo, coder, reviewer]
  changed: [greet.sh, tests/bye_test.sh]
  result: |
    It says its argument, or hello.

    bye_test.sh says bye.
