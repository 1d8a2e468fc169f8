description: Give the changes as a reviewer should read them
inputs:
  base: {default: "", description: "The branch or commit that the work started from. By default, HEAD."}
promises:
  outputs: >-
    The diff. A line that starts "Not quoted: " stands for each generated file, and the line "=== Next part ==="
    divides a diff that is too large for one prompt.
steps:
  - id: from
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      base={{ inputs.base }}
      git rev-parse --git-dir >/dev/null || stop "There is no diff without a git repository. Name one with --workdir."
      if [ -z "$base" ]; then
        git rev-parse --quiet --verify HEAD || git hash-object -t tree /dev/null
      else
        commit=$(git rev-parse --quiet --verify --end-of-options "$base^{commit}") ||
          stop "The base \"$base\" is no branch, tag or commit here. Check its spelling, or fetch it. In CI it is often origin/NAME."
        git merge-base "$commit" HEAD ||
          stop "The base \"$base\" shares no history with HEAD. In a shallow clone, run: git fetch --unshallow"
      fi

  - id: patch
    env: {LC_ALL: C, GIT_LITERAL_PATHSPECS: 0} # sizes are in bytes, and a hook may have set the other
    run: |
      set -e
      scratch=$(mktemp -d)
      trap 'rm -rf "$scratch"' EXIT
      git() { command git -c core.quotePath=false "$@"; }
      changes() { git diff --find-renames --relative "$@" {{ from.text }} --; }

      # A copy of the index brings untracked files into the diff, and leaves the real one alone.
      index=$(git rev-parse --git-path index)
      [ ! -f "$index" ] || cp -p "$index" "$scratch/index"
      export GIT_INDEX_FILE="$scratch/index"
      git ls-files --others --exclude-standard | sed -n '/\/"\{0,1\}$/p' >"$scratch/nested"
      { echo .; sed 's/^"\{0,1\}/&:(exclude,literal)/' "$scratch/nested"; } | git add --intent-to-add --pathspec-from-file=-

      export MARK='^[^A-Za-z0-9"]*Code generated .*DO NOT EDIT'
      changes --name-only -z | xargs -0 git -c core.quotePath=false -c grep.fullName=false --literal-pathspecs \
        grep -I -n -E --heading --no-break --no-column --no-color -e "$MARK" -- >"$scratch/marks" || true # grep fails when it finds none
      changes --name-only | git check-attr --stdin linguist-generated diff >"$scratch/attributes"
      changes --stat --patch --unified=8 --no-color --no-ext-diff --no-textconv --submodule=short \
        --src-prefix=a/ --dst-prefix=b/ >"$scratch/diff"

      # Some awks end a line at a zero byte.
      cd "$scratch"
      tr '\000' '?' <diff | awk '
        BEGIN { HUGE = 256 * 1024; LONGEST_LINE = 5000; TOP = 30 }

        function kind(file) {
          sub(/"$/, "", file)
          if (file ~ /(\.lock|\.lockfile|-lock\.(json|yaml)|\.lock\.(json|hcl))$/ ||
              file ~ /(^|\/)(npm-shrinkwrap\.json|go\.sum|go\.work\.sum|Package\.resolved)$/) return "a lock file"
          if (file ~ /\.min\.(m?js|css)$/) return "minified"
          if (file ~ /\.([cm]?js|css|ts)\.map$/) return "a source map"
          if (name in marked) return marked[name]
          if (bytes != "") return "binary"
          if (long) return "enormous lines"
          if (size > HUGE) return "a huge diff"
        }
        function amount(n) { return n < 1024 ? n " bytes" : int(n / 1024 + 0.5) " KiB" }
        function finish(  why, i) {
          why = (added || removed || bytes != "") ? kind(name) : ""
          for (i = 1; i <= (why ? headers : count); i++) print kept[i]
          if (why && bytes != "") printf "Not quoted: `%s` (%s; %s)\n", name, why, amount(bytes + 0)
          else if (why) printf "Not quoted: `%s` (%s; +%d -%d lines, %s)\n", name, why, added, removed, amount(size)
          count = headers = size = added = removed = long = inside = deleted = 0; bytes = ""
        }

        FILENAME == "nested" { print "Not quoted: `" $0 "` (a repository of its own, which is not reviewed)"; next }
        FILENAME == "marks" {
          if (!match($0, /^[0-9]+:/) || substr($0, RLENGTH + 1) !~ ENVIRON["MARK"]) heading = $0
          else if (substr($0, 1, RLENGTH - 1) + 0 <= TOP) marked[heading] = "marked as generated"
          next
        }
        FILENAME == "attributes" {
          if (sub(/: linguist-generated: (set|true)$/, "")) marked[$0] = "linguist-generated in .gitattributes"
          else if (sub(/: diff: unset$/, "")) marked[$0] = "-diff in .gitattributes"
          next
        }

        # The header has the name twice, unless the file was renamed.
        /^diff --git / { finish(); name = substr($0, (length($0) + 14) / 2); sub(/b\//, "", name) }
        # Before the first header are the statistics, which have the sizes of binary files in order.
        name == "" { if (/ Bin [0-9]+ -> [0-9]+ bytes$/) sizes[++listed] = $(NF - 1) ? $(NF - 1) : $(NF - 3); next }
        /^(rename|copy) to / { name = $0; sub(/^[a-z]+ to /, "", name) }
        /^deleted file / { deleted = 1 }
        /^Binary files / { bytes = sizes[++binaries] + 0 }
        /^@@ / { inside = 1 }
        inside && /^[-+]/ {
          if (/^-/) removed++; else added++
          if (length($0) > LONGEST_LINE) long = 1
          if (deleted && removed <= TOP && $0 ~ ENVIRON["MARK"]) marked[name] = "marked as generated"
        }
        /^ / && length($0) > LONGEST_LINE { $0 = substr($0, 1, 200) " [this unchanged line is cut]" }
        { size += length($0) + 1; if (size <= HUGE) kept[++count] = $0; if (!inside) headers = count }
        END { finish() }
      ' nested marks attributes -

  # A part ends between files if it can, else between hunks. One that ends inside a file repeats its header.
  - id: parts
    env: {LC_ALL: C}
    run: |
      awk '
        BEGIN { PART = 96 * 1024 }

        function put(text) { print text; used += length(text) + 1 }
        function divide() { print "=== Next part ==="; used = 0 }
        function finish(  i, hunk, side, old, new) {
          if (used && used + size > PART) divide()
          for (i = 1; i <= count; i++) {
            if (line[i] ~ /^@@ /) {
              if (hunk && used + sizes[hunk + 1] > PART) { divide(); put(header) }
              hunk++; split(line[i], side, " "); old = -side[2]; new = side[3] + 0
            } else if (hunk) {
              if (used + length(line[i]) >= PART) { divide(); put(header); put("@@ -" old " +" new " @@ (continued)") }
              old += line[i] ~ /^(-| |$)/; new += line[i] ~ /^([+]| |$)/
            }
            put(line[i])
          }
          count = size = hunks = 0; header = ""
        }

        /^diff --git / { finish() }
        /^@@ / { sizes[++hunks] = 0 }
        !hunks { header = header (header == "" ? "" : "\n") $0 }
        { line[++count] = $0; size += length($0) + 1; sizes[hunks] += length($0) + 1 }
        END { finish() }
      '
