description: Issues keep a branch each, so nothing is said of the run's own
live: false
inputs: {jobs: "true", issues: [fix a], test: "true"}
replies:
  work: {say: Wrote a., writes: {a.txt: a}}
  review: {say: {approved: true, findings: none}}
commands:
  proof.tests: passes
expect:
  skipped: ["work[0]/rework", "work[0]/second_review", "work[0]/refuse", together, refuse]
  result: "1 of 1 jobs done.[...]"
