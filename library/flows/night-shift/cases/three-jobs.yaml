description: One job is done, one is reworked, and one that is refused twice stays off the branch
live: false
inputs: {jobs: cat jobs.txt, test: "true"}
files:
  jobs.txt: "fix `a`\r\n\r\n  \nfix $b %s\nfix $b %s\nfix c"

replies:
  work[0]/work: {say: Wrote a., writes: {a.txt: a}}
  work[0]/review: &yes {say: {approved: true, findings: none}}
  work[1]/work: {say: Wrote b., writes: {b.txt: wrong}}
  work[1]/review: &no {say: {approved: false, findings: It is wrong.}}
  work[1]/rework: {say: Mended b., writes: {b.txt: b}}
  work[1]/second_review: *yes
  work[2]/work: {say: Wrote c., writes: {c.txt: wrong}}
  work[2]/review: *no
  work[2]/rework: It is right as it is.
  work[2]/second_review: *no

expect:
  changed: [a.txt, b.txt]
  files: {b.txt: b}
  result: |
    2 of 3 jobs done.
    [...]
    ## Done: fix `a`

    Wrote a.
    [...]
    ## Done: fix $b %s

    Mended b.
    [...]
    ## Not done: fix c
    [...]
        It is wrong.

    The suite passes on the branch.
