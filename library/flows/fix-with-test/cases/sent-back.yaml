description: A patch that breaks another test is repaired, and the reviewer can send work back to the tester
task: add 1 2 prints -1, and should print 3
inputs: {test: sh tests/run.sh}
files: calc

replies:
  tester:
    - {say: One sum is checked., writes: {tests/add_test.sh: expect 3 add 1 2}}
    - {say: A negative one is too., writes: {tests/negative_test.sh: expect -1 add 2 -3}}
  patcher:
    - {say: Fixed., writes: {calc.sh: "add() { echo $(($1 + $2)); }"}}
    - {say: Fixed., writes: {calc.sh: "add() { echo $(($1 + $2)); }; multiply() { echo $(($1 * $2)); }"}}
  reviewer:
    - |
      VERDICT: redo
      No negative number is tried.
      {"back_to": "tester"}
    - "VERDICT: ok"

expect:
  steps:
    - suite/start
    - tester
    - patcher: gate failed
    - patcher
    - reviewer: redo
    - tester
    - patcher
    - reviewer
