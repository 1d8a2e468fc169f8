description: Turn the commits since the last release into notes for its users
inputs:
  from: {default: "", description: "The tag or commit of the last release. By default, the latest tag before `to`."}
  to: {default: HEAD, description: The tag or commit to be released}
  lines: {default: 20, description: The most items that the notes may have}
  commits: {default: 1000, description: The most commits to read. The notes say if older ones were left out.}
promises:
  inputs: A git repository.
  outputs: What was broken, added, changed and fixed, with no hashes or authors.
max_cost: 3

x-cited: &cited
  gate: command
  command: |
    LC_ALL=C awk -v most={{ inputs.lines }} '
      function fault(why) { print why ": " $0; faults++ }
      { sub(/[ \r]*$/, "") }
      FILENAME == ARGV[1] { if ($1 == "commit" && /^c/) known[$2]; next }
      /^## / && !/^## (Breaking|Added|Changed|Fixed)$/ { fault("The sections are Breaking, Added, Changed and Fixed") }
      /^## / { headed = 1; next }
      headed && NF && !/^ *([-*+]|[0-9]+[.)]) / { fault("Under a heading, each line is an item that starts with a dash") }
      /^ *([-*+]|[0-9]+[.)]) / {
        if (++items == most + 1) fault("There is room for only " most " items")
        if (!match($0, /\[[0-9a-f]+(, *[0-9a-f]+)*\]$/)) { fault("This does not end with its commits, in square brackets"); next }
        words = substr($0, 1, RSTART - 1)
        count = split(substr($0, RSTART + 1, RLENGTH - 2), cited, /, */)
        if (count > 5) fault("This cites more than 5 commits")
        for (i = 1; i <= count; i++) {
          if (!(cited[i] in known)) fault("The log has no commit " cited[i])
          else if (index(words, substr(cited[i], 1, 7))) fault("This has a hash among its words")
        }
      }
      END { exit faults > 0 }
    ' {{ log.file }} {file}

steps:
  # Each commit is cut short, and the log is divided, so that no prompt grows with the history.
  # A cut leaves no part of a character, or of a word that may be a secret.
  - id: log
    env: {LC_ALL: C}
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      from={{ inputs.from }} to={{ inputs.to }} most={{ inputs.commits }}
      for number in "$most" {{ inputs.lines }}; do
        case $number in "" | 0* | *[!0-9]*) stop "commits and lines must be whole numbers above 0." ;; esac
      done
      git rev-parse --git-dir >/dev/null 2>&1 || stop "The work folder is not in a git repository."
      commit() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" || stop "There is no tag or commit $1."; }
      end=$(commit "$to") || exit
      # The release's own tags are passed over. Its first parent alone would miss a tag that a merge has just brought.
      [ -n "$from" ] || from=$(set -f; git describe --tags --abbrev=0 $(git tag --no-column --points-at "$end" | sed 's/^/--exclude=/') "$end" 2>/dev/null)
      range=$end
      if [ -n "$from" ]; then
        start=$(commit "$from") || exit
        range=$start..$end
      elif [ "$(git rev-parse --is-shallow-repository)" = true ]; then
        stop "This clone is shallow, and has no earlier tag. Fetch the history: git fetch --unshallow --tags"
      fi
      set -- "$range" --
      [ -z "$(git rev-parse --show-prefix)" ] || set -- "$@" .
      all=$(git rev-list --count --no-merges "$@") || exit
      printf 'Changes from %s to %s.\n' "${from:-the first commit}" "$to"
      [ "$all" -le "$most" ] || printf 'Only the latest %s of %s commits were read. Raise the input commits, or name a later from.\n' "$most" "$all"
      git log --no-merges --no-show-signature --encoding=UTF-8 -n "$most" --abbrev=8 --format='commit %h %s%n%w(0,2,2)%b' "$@" | awk '
        function say(line, room) {
          if (length(line) > room) { line = substr(line, 1, room); sub(/([\300-\377][\200-\277]*|[A-Za-z0-9_+\/=-]+)$/, "", line); line = line " ..." }
          print line; size += length(line) + 1; return length(line)
        }
        /^commit / { if (size > 48000) { print "=== Next part ==="; size = 0 } say($0, 200); left = 400; next }
        !NF || tolower($1) ~ /-by:$/ { next }
        /^  BREAKING[ -]CHANGE/ && left > -400 { left -= say($0, 400); next }
        left > 0 { left -= say($0, left) }
      '

  - id: changed
    condition: log.text matches "(?m)^commit "

  - id: unchanged
    needs: changed.false
    run: head -n 1; echo "There are no commits in that range."

  - role: worker
    after: changed.true
    each: split(log.text, "\n=== Next part ===\n")
    workers: 3
    model: mid
    tools: []
    repair: 2
    gates: [*cited]

  - role: merge
    if: len(worker.items) > 1
    model: mid
    tools: []
    repair: 2
    gates: [*cited]

  - id: sources
    env: {LC_ALL: C}
    run: |
      awk '
        FILENAME == ARGV[1] { count = split($0, word, /[^0-9a-f]+/); for (i = 1; i <= count; i++) cited[word[i]]; next }
        /^[^ ]/ { wanted = /^commit / && $2 in cited }
        wanted
      ' {{ merge.file }} {{ log.file }}

  - role: reviewer
    needs: merge
    after: sources
    model: mid
    tools: []
    repair: 1
    gates: [*cited]
    on_redo: merge

  - id: notes
    env: {LC_ALL: C}
    run: |
      sed -n '/^commit /q; p' {{ log.file }}; echo
      sed 's/ *\[[0-9a-f, ]*\][[:space:]]*$//'
