description: Sort the week's notes into what needs you, what can wait and what is done
inputs:
  inbox: {default: "", description: "The folder of notes. By default $INBOX, or else the work folder."}
  days: {default: 7, description: How many days to look back}
promises:
  inputs: The .md, .txt, .org and .rst files that changed in that time.
  outputs: Three lists, with a line for each note.
  invariants:
    - Needs me is at most 5 lines
    - text: every list item starts with the name of one of the week's notes, and no note is listed twice
      gate: &listed
        gate: command
        command: |
          LC_ALL=C awk '
            function fault(why) { print why ": " $0; faults++ }
            { sub(/\r$/, "") }
            FILENAME == ARGV[1] { if (sub(/^=== note: /, "")) notes[$0]; next }
            /^#/ { urgent = tolower($0) ~ /needs me/ }
            /^ *([-*+]|[0-9]+[.)]) / {
              split($0, part, "`")
              if (!(part[2] in notes)) fault("This does not start with the name of a note, in backticks")
              else if (seen[part[2]]++) fault("This note is listed twice")
              if (urgent && ++needs > 5) fault("Needs me has room for only 5")
            }
            END { exit faults > 0 }
          ' {{ notes.file }} {file}
max_cost: 2
pass_env: [INBOX]
steps:
  - id: notes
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
      inbox={{ inputs.inbox }} days={{ inputs.days }}
      inbox=${inbox:-${INBOX:-.}}
      case $inbox in /*) ;; "~" | "~/"*) inbox=$HOME${inbox#?} ;; *) inbox=./$inbox ;; esac
      case $days in "" | 0* | *[!0-9]*) stop "days must be a whole number above 0." ;; esac
      cd "$inbox" 2>/dev/null || stop "There is no folder $inbox. Name the one with your notes: --input inbox=FOLDER"

      notes=$(find . \( -name '.?*' -o -name node_modules \) -prune -o -type f -mtime "-$days" \
        \( -iname '*.md' -o -iname '*.txt' -o -iname '*.org' -o -iname '*.rst' \) -exec printf '%s//\n' {} +) || exit
      printf '%s\n' "$notes" | spell | while IFS= read -r name; do
        note=$(printf './%b' "$name")
        [ -s "$note" ] || continue
        printf '=== note: %s\n' "$name"
        case $(od -An -tx1 -N2 "$note" | tr -d ' ') in
          fffe | feff) iconv -f UTF-16 -t UTF-8 "$note" ;;
          *) cat "$note" ;;
        esac || exit
        printf '\n\n'
      done

  - id: written
    condition: notes.text != ""

  - id: quiet
    needs: written.false
    run: printf 'No notes changed in the last %s days.\n' {{ inputs.days }}

  - role: writer
    needs: written.true
    model: mid
    tools: []
    repair: 2
    gates: [*listed]

  - role: editor
    model: mid
    tools: []
    reports: [writer, notes]
    on_redo: writer

  - id: digest
    run: printf '%s\n' {{ writer.text }}
