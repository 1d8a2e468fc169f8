description: Work through a list of jobs in parallel, and leave one branch and a summary
inputs:
  jobs: {description: "A shell command that prints the jobs, one to a line"}
  issues: {default: "", description: "The jobs as a JSON list of texts, which --label gives in place of that command"}
  test: {default: "", description: "The command that runs the tests. By default it is `test` in rein.yaml, or is found."}
promises:
  inputs: A git repository whose tests run, and a command that lists jobs.
  outputs: One branch with every job that passed the tests and a review, and a summary of all of them.
worktree: true
on_limit: wait
result: |
  {{ score.text }}

  {{ outcomes.text }}

  {{ together.text }}
steps:
  - id: jobs
    run: |
      jobs=$(sh -c {{ inputs.jobs }}) || {
        echo "The jobs command failed. It runs in a fresh worktree, so name a file that is not committed by its full path." >&2
        exit 1
      }
      printf '%s\n' "$jobs" | awk '{ sub(/\r$/, "") } NF && !seen[$0]++'

  # With `after`, the list of jobs is not passed on, so that no agent is told of the others' jobs.
  - {id: suite, after: [jobs], flow: _test-suite, with: {test: "{{ inputs.test }}"}}

  - id: work
    each: 'inputs.issues != "" ? fromJSON(inputs.issues) : jobs.text == "" ? [] : split(jobs.text, "\n")'
    flow: _night-job
    with: {task: "{{ item }}", test: "{{ inputs.test }}"}
    worktree: true
    keep_going: true
    workers: 3

  # No model writes the summary, so it is free and says just what happened.
  - id: score
    each: '[{done: count(work.items, .status == "ok"), all: len(work.items)}]'
    run: echo {{ item.done }} of {{ item.all }} jobs done.

  - id: outcomes
    each: work.items
    run: |
      if [ {{ item.status }} = ok ]; then
        printf '## Done: %s\n\n%s\n' {{ item.item }} {{ item.text }}
      else
        printf '## Not done: %s\n\n' {{ item.item }}
        printf '%s\n' {{ item.error }} | sed 's/^/    /'
      fi

  # Jobs that pass one by one can still break each other.
  - id: proof
    if: len(work.items) > 0
    run: "true"
    gates: [tests]

  # Issues keep a branch each, so the run's own has nothing to tell of.
  - id: together
    needs: [proof, proof.failed]
    if: inputs.issues == "" || proof.status != "ok"
    run: |
      case {{ proof.status }} in
        skipped) echo "There were no jobs." ;;
        failed) printf '## The suite fails on the branch\n\n'; sed 's/^/    /' ;;
        *) echo "The suite passes on the branch."
           [ {{ suite.broken }} = '[]' ] || printf 'That leaves out the tests that were already broken: %s\n' {{ suite.broken }} ;;
      esac

  - id: refuse
    fail: The suite fails with the jobs merged. The branch is kept for you to look at.
    if: proof.status == "failed"
