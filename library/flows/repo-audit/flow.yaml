description: Read the files that history marks as riskiest, and report what is wrong in them
inputs:
  path: {default: ., description: The folder to audit}
  files: {default: 10, description: "How many files to read, up to 40"}
  focus: {default: "faults, security holes and code that is dangerous to change", description: What to look for}
promises:
  inputs: A git repository.
  outputs: What the code does and where its risk is, with a file and a line for each finding.
max_cost: 10

x-placed: &placed
  gate: command
  command: |
    export LC_ALL=C
    git ls-files -z | tr '\n\000' '?\n' | awk '
      function fault(why) { print why ": " $0; faults++ }
      function lines(file,   line) {
        if (!(file in total)) { total[file] = 0; while ((getline line < ("./" file)) > 0) total[file]++; close("./" file) }
        return total[file]
      }
      !answer { tracked[$0]; next }
      /^([-*+]|[0-9]+[.)]) / || tolower($0) ~ /\*\*(high|medium|low)\*\*.*`/ {
        place = substr($0, index($0, "`") + 1)
        if (!/^ *- \*\*(high|medium|low)\*\* `/ || !match(place, /:[0-9]+(-[0-9]+)?`/)) {
          fault("This does not start with a severity and `FILE:LINE`"); next
        }
        file = substr(place, 1, RSTART - 1); at = substr(place, RSTART + 1) + 0
        if (!(file in tracked)) fault("The repository has no such file")
        else if (at < 1 || at > lines(file)) fault("That file has " lines(file) " lines")
      }
      END { exit faults > 0 }
    ' - answer=1 {file}

steps:
  # A program chooses the files, so that no prompt holds the history or the list of all files.
  # Its text is a line with a tab for each of them, the number of source files, and the names that no agent can be given.
  - id: survey
    env: {LC_ALL: C}
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      path={{ inputs.path }} most={{ inputs.files }}
      case $most in [1-9] | [1-3][0-9] | 40) ;; *) stop "files must be a whole number from 1 to 40." ;; esac
      git rev-parse --quiet --verify HEAD >/dev/null 2>&1 || stop "The work folder is not in a git repository with a commit."
      [ -e "$path" ] || stop "There is no folder $path."
      plain() { git -c core.quotePath=false --literal-pathspecs "$@"; }
      ranked=$({
        plain grep --no-color --no-full-name -I -c '' -- "$path" | sed 's/^/F/'
        plain log -n 2000 --no-merges --no-renames --no-show-signature --relative --name-only --format='/%s' -- "$path" | sed 's/^/L/'
      } | awk '
        # Git puts some names in quotes. Those that have a control character stay so.
        function unquoted(name,   text) {
          if (name !~ /^"([^\\]|\\["\\])*"$/) return name
          for (name = substr(name, 2, length(name) - 2); at = index(name, "\\"); name = substr(name, at + 2))
            text = text substr(name, 1, at - 1) substr(name, at + 1, 1)
          return text name
        }
        /^F/ {
          match($0, /:[0-9]+$/); spelt = substr($0, 2, RSTART - 2); file = unquoted(spelt); name = "/" tolower(file)
          if (control = file == spelt && file ~ /^"/) gsub(/"/, "", name)
          if (name ~ /\/(vendor|third_party|node_modules|dist|tests?|__tests__|spec|testdata|fixtures|examples?|docs?|bench(es|marks?)?)\//) next
          if (name ~ /(\/test_[^\/]*|[\/._-](tests?|spec|min|pb|gen|generated|d)\.[a-z]+)$/) next
          if (name !~ /\.(c|cc|cpp|cxx|h|hpp|cs|go|rs|zig|java|kt|scala|clj|swift|m|mm|dart|py|rb|php|pl|lua|r|jl|ex|exs|erl|hs|ml|[cm]?[jt]s|[jt]sx|vue|svelte|sh|bash|ps1|sql|tf|sol)$/) next
          if (control || file !~ /^([\001-\177]|[\302-\337][\200-\277]|[\340-\357][\200-\277][\200-\277]|[\360-\364][\200-\277][\200-\277][\200-\277])*$/) print "-1\t" file
          else size[file] = substr($0, RSTART + 1)
          next
        }
        /^L\// { age++; fix = tolower($0) ~ /fix|bug|crash|leak|regress|revert|secur|overflow/; next }
        { file = unquoted(substr($0, 2)) }
        file in size { changes[file]++; fixes[file] += fix; heat[file] += (1 + 2 * fix) / (1 + age / 200) }
        END {
          for (file in size) printf "%d\t%s\tlines %d, recent commits %d, fixes among them %d\n",
            100 * (1 + heat[file]) * log(1 + size[file]), file, size[file], changes[file], fixes[file]
        }
      ' | sort -t "$(printf '\t')" -k1,1nr -k2,2 | cut -f 2-)
      [ -n "$ranked" ] || stop "Git tracks no source file under $path, apart from tests and vendored code."
      printf '%s\n' "$ranked" | awk -v most="$most" '
        /\t/ { if (++usable <= most) print; next }
        { unusable = unusable "\n" $0 }
        END {
          if (usable) print NR unusable
          else { print "No source file has a name that an agent can be given:" unusable | "cat >&2"; exit 1 }
        }
      '

  - role: worker
    after: survey
    each: 'filter(split(survey.text, "\n"), # contains "\t")'
    workers: 3
    model: mid
    tools: [read, grep]
    repair: 2
    gates: [*placed, {gate: length, max_lines: 20}]

  - role: merge
    model: mid
    tools: []
    repair: 2
    gates: [*placed, &short {gate: length, max_lines: 60}]

  - role: reviewer
    model: high
    tools: [read, grep]
    repair: 1
    gates: [*placed, *short]
    on_redo: merge

  - id: report
    env: {LC_ALL: C}
    run: |
      printf '%s\n' "$(cat)"
      awk -F '\t' '
        NF > 1 { read = read "- `" $1 "`: " $2 "\n"; count++; next }
        !told++ { printf "\n## What was read\n\nSource files: %d of %d, riskiest first. No other was audited.\n\n%s", count, $1, read; next }
        told == 2 { print "\nLeft out, since the name has a control character or is not UTF-8:\n" }
        { print "- `" $0 "`" }
      ' {{ survey.file }}
