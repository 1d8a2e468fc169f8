description: Review uncommitted changes or a branch, and fail a CI job on what it finds
inputs:
  base: {default: "", description: "The branch or commit that the work started from. By default, only what is not committed is reviewed."}
  fail_on: {default: none, description: "The least severity that ends the run with exit code 5: low, medium, high or none."}
promises:
  inputs: A git repository with changes.
  outputs: The findings that survived a second reading, worst first.
max_cost: 5
steps:
  - id: diff
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      base={{ inputs.base }}
      case {{ inputs.fail_on }} in
        none | low | medium | high) ;;
        *) stop "fail_on must be low, medium, high or none." ;;
      esac
      index=$(git rev-parse --git-path index) || stop "There is no diff without a git repository. Name one with --workdir."

      if [ -z "$base" ]; then
        from=$(git rev-parse --quiet --verify HEAD) || from=$(git hash-object -t tree /dev/null)
      else
        commit=$(git rev-parse --quiet --verify --end-of-options "$base^{commit}") ||
          stop "The base \"$base\" is no branch, tag or commit here. Check its spelling, or fetch it. In CI it is often origin/NAME."
        from=$(git merge-base "$commit" HEAD) ||
          stop "The base \"$base\" shares no history with HEAD. In a shallow clone, run: git fetch --unshallow"
      fi

      # A copy of the index brings untracked files into the diff, and leaves the real one alone.
      set -e
      scratch=$(mktemp -d)
      trap 'rm -rf "$scratch"' EXIT
      [ ! -f "$index" ] || cp -p "$index" "$scratch/index"
      export GIT_INDEX_FILE="$scratch/index"
      git add --intent-to-add .
      git -c core.quotePath=false diff --no-color --no-ext-diff --no-textconv --find-renames --relative --unified=8 "$from" --

  - id: changed
    condition: diff.text != ""

  - id: unchanged
    needs: changed.false
    run: echo "There are no changes to review."

  # Neither agent has a shell, since the code may be a stranger's.
  - role: finder
    needs: changed.true
    model: high
    tools: [read, grep]

  - role: checker
    model: high
    tools: [read, grep]
    reports: [finder, diff]
    output:
      review: {type: text, description: The review in Markdown}
      worst: [none, low, medium, high]

  - id: review
    run: printf '%s\n' {{ checker.review }}

  - id: refuse
    fail: "The review has a {{ checker.worst }} finding, and fail_on is {{ inputs.fail_on }}."
    if: |
      inputs.fail_on == "low" && checker.worst != "none" ||
      inputs.fail_on == "medium" && checker.worst in ["medium", "high"] ||
      inputs.fail_on == "high" && checker.worst == "high"
