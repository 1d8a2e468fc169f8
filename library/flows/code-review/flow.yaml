description: Review uncommitted changes or a branch, and fail a CI job on what it finds
inputs:
  base: {default: "", description: "The branch or commit that the work started from. By default, only what is not committed is reviewed."}
  fail_on: {default: none, description: "The least severity that ends the run with exit code 5: low, medium, high or none."}
promises:
  inputs: A git repository with changes.
  outputs: The findings that survived a second reading, worst first.
max_cost: 5

# Neither agent has a shell, since the code may be a stranger's.
x-finder: &finder {role: finder, model: high, tools: [read, grep]}
x-checker: &checker
  role: checker
  model: high
  tools: [read, grep]
  output:
    review: {type: text, description: The review in Markdown}
    worst: [none, low, medium, high]

steps:
  - id: options
    run: |
      case {{ inputs.fail_on }} in
        none | low | medium | high) ;;
        *) echo "fail_on must be low, medium, high or none." >&2; exit 1 ;;
      esac

  - {id: diff, flow: _review-diff, with: {base: "{{ inputs.base }}"}}

  - id: changed
    condition: diff.text matches "(?m)^diff --git "

  - id: unchanged
    needs: changed.false
    run: echo "There are no changes to review."; cat

  - id: large
    needs: changed.true
    condition: diff.text contains "\n=== Next part ===\n"

  - {<<: *finder, id: finder, needs: large.false}
  - {<<: *checker, id: checker, reports: [finder, diff]}

  - <<: *finder
    id: part_finder
    after: large.true
    each: split(diff.text, "\n=== Next part ===\n")
    workers: 2
    ask: |
      The change is large, and this is one part of it. Others read the rest, which the work folder has too.

      --- diff ---
      {{ item }}

  - <<: *checker
    id: part_checker
    after: part_finder
    each: part_finder.items
    workers: 2
    ask: |
      The change is large, and this is one part of it. Others read the rest, which the work folder has too.

      --- finder ---
      {{ item.text }}

      --- diff ---
      {{ item.item }}

  # No model joins the parts, so no finding is lost. Each review is its severity, and then its lines after a ">".
  - id: reviews
    needs: [checker, part_checker]
    each: 'checker.status == "ok" ? [{review: checker.review, worst: checker.worst}] : part_checker.items'
    run: echo {{ item.worst }}; printf '%s\n' {{ item.review }} | sed 's/^/>/'

  - id: worst
    run: for severity in high medium low none; do grep -qx $severity {{ reviews.file }} && break; done; echo $severity

  - id: review
    stdin: "{{ reviews.text }}"
    env: {LC_ALL: C}
    run: |
      awk -v worst={{ worst.text }} '
        /^[a-z]/ { parts++; under = "summary" }
        !sub(/^>/, "") { next }
        { whole = whole $0 "\n"; sub(/ *No findings\. *$/, "") }
        /^- \*\*(high|medium|low)\*\*/ { split($0, word, "*"); under = word[3] }
        NF { text[under] = text[under] $0 "\n" }
        END {
          if (parts == 1) { printf "%s", whole; exit }
          findings = text["high"] text["medium"] text["low"]
          if (findings == "" && worst == "none") findings = "No findings.\n"
          printf "The change was reviewed in %d parts.\n\n%s%s", parts, text["summary"], (findings == "" ? "" : "\n" findings)
        }
      '
      awk 'sub(/^Not quoted: /, "- ") { if (!listed++) print "\nNot quoted to the reviewers:\n"; print }' {{ diff.file }}

  - id: refuse
    fail: "The review has a {{ worst.text }} finding, and fail_on is {{ inputs.fail_on }}."
    if: |
      inputs.fail_on == "low" && worst.text != "none" ||
      inputs.fail_on == "medium" && worst.text in ["medium", "high"] ||
      inputs.fail_on == "high" && worst.text == "high"
