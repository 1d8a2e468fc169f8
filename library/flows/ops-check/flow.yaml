description: Sort the errors and warnings in recent logs by what needs doing
inputs:
  logs: {default: "", description: "A log, or a folder of them. By default $LOGS, or else the work folder."}
  hours: {default: 24, description: Read the logs that were written to in this many hours}
  fail_on: {default: none, description: "urgent ends the run with exit code 5 if something needs action now. Otherwise none."}
promises:
  inputs: Logs as plain text.
  outputs: Three lists, with a file and a line for each problem.
max_cost: 2
pass_env: [LOGS]

x-placed: &placed
  gate: command
  command: |
    LC_ALL=C awk '
      function fault(why) { print why ": " $0; faults++ }
      { sub(/[ \r]*$/, ""); split($0, part, "`") }
      FILENAME == ARGV[1] { if (/^`/) known[part[2]]; next }
      /^#/ { if (!(headed = /^## (Act now|Watch|Noise)$/)) fault("The sections are Act now, Watch and Noise"); next }
      headed && NF && !/^ *([-*+]|[0-9]+[.)]) / && tolower($0) !~ /^[ *_]*(nothing|none)[.*_]*$/ {
        fault("Under a heading, each line is an item that starts with a dash, or else the word Nothing")
      }
      /^ *([-*+]|[0-9]+[.)]) / {
        if (!headed) fault("This is under none of the three headings")
        else if (!(part[2] in known)) fault("This does not start with the place of a message, in backticks")
        else if (seen[part[2]]++) fault("This message is listed twice")
      }
      END { exit faults > 0 }
    ' {{ scan.file }} {file}

steps:
  # A program counts the lines that differ only in their numbers, so that no prompt grows with the logs.
  # A cut leaves no part of a character, or of a word that may be a secret.
  - id: scan
    env: {LC_ALL: C}
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      # Each name, which ends with //, becomes one line of UTF-8 with no backtick. The format %b gives it back.
      spell() {
        awk '
          BEGIN { for (i = 1; i < 256; i++) escape[sprintf("%c", i)] = sprintf("\\0%03o", i); escape["\n"] = "\\n"; escape["\t"] = "\\t" }
          { name = name $0 }
          !sub(/\/\/$/, "", name) { name = name "\n"; next }
          {
            for (sub(/^\.\//, "", name); name != ""; name = substr(name, size + 1)) {
              plain = match(name, /^([^\001-\037\177-\377`\\]|[\302-\337][\200-\277]|[\340-\357][\200-\277][\200-\277]|[\360-\364][\200-\277][\200-\277][\200-\277])+/)
              size = plain ? RLENGTH : 1
              printf "%s", plain ? substr(name, 1, size) : escape[substr(name, 1, 1)]
            }
            print ""
          }
        ' | sort
      }
      logs={{ inputs.logs }} hours={{ inputs.hours }}
      logs=${logs:-${LOGS:-.}}
      case {{ inputs.fail_on }} in none | urgent) ;; *) stop "fail_on must be urgent or none." ;; esac
      case $hours in "" | 0* | *[!0-9]*) stop "hours must be a whole number above 0." ;; esac
      case $logs in /*) ;; "~" | "~/"*) logs=$HOME${logs#?} ;; *) logs=./$logs ;; esac
      if [ -f "$logs" ]; then
        cd "${logs%/*}/" && found=$(find -H "./${logs##*/}" -mmin "-$((hours * 60))" -exec printf '%s//\n' {} +) || exit
      else
        cd "$logs" 2>/dev/null || stop "There is no file or folder $logs. Name the one with your logs: --input logs=FOLDER"
        found=$(find . \( -name '.?*' -o -name node_modules \) -prune -o -type f -mmin "-$((hours * 60))" \( -iname '*.log' \
          -o -iname '*.log.[0-9]' -o -iname '*_log' -o -iname '*.txt' -o -iname '*.out' -o -iname '*.err' -o -iname '*.jsonl' \
          -o -name syslog -o -name messages \) -exec printf '%s//\n' {} +) || exit
      fi
      [ -n "$found" ] || stop "No log in $logs was written to in the last $hours hours, so nothing is known of that time."
      printf '%s\n' "$found" | spell | while IFS= read -r name; do
        printf 'F%s\n' "$name"
        log=$(printf './%b/' "$name"); log=${log%/}
        if [ ! -r "$log" ]; then echo "Lerror: this log may not be read"; continue; fi
        case $(od -An -tx1 -N2 "$log" | tr -d ' ') in
          fffe | feff) iconv -f UTF-16 -t UTF-8 "$log" ;;
          *) cat "$log" ;;
        esac | tr -d '\000\r' | cut -b 1-1000 | awk '{ print "L" $0 }'
      done | awk '
        function short(text) {
          if (length(text) > 300) { text = substr(text, 1, 300); sub(/([\300-\377][\200-\277]*|[A-Za-z0-9_+\/=-]+)$/, "", text); text = text " ..." }
          return text
        }
        /^F/ { file = substr($0, 2); files++; at = 0; next }
        { lines++; at++; text = substr($0, 2); gsub(/\033\[[0-9;]*m/, "", text); low = tolower(text); grave = 0 }
        low ~ /warn|deprecat|retry/ { grave = 1 }
        low ~ /error|(^|[^a-z])err([^a-z]|$)|fail|exception|traceback|denied|refused|timed? ?out|" 5[0-9][0-9] / { grave = 2 }
        low ~ /fatal|panic|crit(ical|[^a-z])|emerg|out of memory|no space left|segfault|corrupt/ { grave = 3 }
        grave {
          gsub(/[0-9a-f]*[0-9][0-9a-f]*/, "0", low); key = file SUBSEP substr(low, 1, 160)
          if (!(key in kind)) {
            if (kept[grave]++ >= 5000) { dropped++; next }
            kind[key] = ++kinds; first[kinds] = short(text); rank[kinds] = grave
          }
          k = kind[key]; times[k]++; last[k] = short(text); place[k] = file ":" at
        }
        END {
          for (shown = 0; shown < 80 && shown < kinds; shown++) {
            best = 0
            for (k = 1; k <= kinds; k++) if (rank[k] && (!best || rank[k] > rank[best] || rank[k] == rank[best] && times[k] > times[best])) best = k
            out = out "\n`" place[best] "` count " times[best] "\n  last: " last[best] "\n"
            if (times[best] > 1) out = out "  first: " first[best] "\n"
            rank[best] = 0
          }
          for (k = 1; k <= kinds; k++) if (rank[k]) dropped += times[k]
          printf "Logs read: %d. Lines: %d. Kinds of error or warning: %d.", files, lines, shown
          if (dropped) printf " Rarer or milder lines that were left out: %d.", dropped
          printf "\n%s", out
        }
      '

  - id: troubled
    condition: scan.text matches "(?m)^`"

  - {id: quiet, needs: troubled.false, run: cat}

  - role: worker
    needs: troubled.true
    model: mid
    tools: []
    repair: 2
    gates: [*placed]

  - role: reviewer
    needs: worker
    model: mid
    tools: []
    repair: 1
    gates: [*placed]
    on_redo: worker

  - id: report
    run: head -n 1 {{ scan.file }}; echo; cat

  - id: refuse
    fail: Something in the logs needs action now.
    if: inputs.fail_on == "urgent" && report.text matches "(?m)^## Act now\\s*\\n([^#\\n].*\\n|\\n)*? *([-*+]|[0-9]+[.)]) "
