description: A branch on which the suite fails is kept, and refused
live: false
inputs: {jobs: echo fix a, test: "true"}
replies:
  work: {say: Wrote a., writes: {a.txt: a}}
  review: {say: {approved: true, findings: none}}
commands:
  proof.tests: {exit: 1, stdout: test_a fails}
expect:
  status: failed
  cause: fail step
  result: "[...]## The suite fails on the branch[...]test_a fails"
