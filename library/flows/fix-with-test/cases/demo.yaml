description: The new tests fail on the old code, and pass after the patch
task: add 1 2 prints -1, and should print 3
inputs: {test: sh tests/run.sh}
files: calc

replies:
  tester:
    say: tests/add_test.sh checks three sums. Before the patch, add 1 2 gave -1 in place of 3.
    writes:
      tests/add_test.sh: |
        expect 3 add 1 2
        expect 10 add 5 5
        expect -1 add 2 -3
  patcher:
    say: add subtracted its second argument. It now adds it, in calc.sh.
    writes:
      calc.sh: |
        # Whole-number arithmetic.

        add() { echo $(($1 + $2)); }

        multiply() { echo $(($1 * $2)); }
  reviewer: "VERDICT: ok"

expect:
  steps: [suite/start, tester, patcher, reviewer]
  changed: [calc.sh, tests/add_test.sh]
  result: |
    add subtracted its second argument. [...]

    tests/add_test.sh checks three sums. [...]
