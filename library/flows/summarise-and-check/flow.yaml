description: Summarise each of some documents, and keep only what their own words bear out
inputs:
  path: {default: "", description: "A text file, or a folder of .md, .txt, .org and .rst files. By default $INBOX, or else the work folder."}
  points: {default: 7, description: The most points for each file}
promises:
  inputs: Up to 50 text files.
  outputs: A few points for each file, each with a quotation that a program has found there.
max_cost: 3
pass_env: [INBOX]
steps:
  - id: list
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
      path={{ inputs.path }}
      path=${path:-${INBOX:-.}}
      case {{ inputs.points }} in "" | 0* | *[!0-9]*) stop "points must be a whole number above 0." ;; esac
      case $path in /* | . | ./*) ;; "~" | "~/"*) path=$HOME${path#?} ;; *) path=./$path ;; esac
      if [ -f "$path" ]; then
        [ -s "$path" ] || stop "$path is empty."
        printf '%s//\n' "$path" | spell; exit
      fi
      cd "$path" 2>/dev/null || stop "There is no file or folder $path. Name one: --input path=FOLDER"
      found=$(find . \( -name '.?*' -o -name node_modules \) -prune -o -type f -size +0 \
        \( -iname '*.md' -o -iname '*.txt' -o -iname '*.org' -o -iname '*.rst' \) -exec printf '%s//\n' {} +) || exit
      [ -n "$found" ] || stop "There is no .md, .txt, .org or .rst file in $path."
      found=$(printf '%s\n' "$found" | spell)
      count=$(printf '%s\n' "$found" | wc -l)
      [ $count -le 50 ] || stop "$path has $((count)) documents, and the limit is 50. Name a folder inside it."
      folder=$(printf '%s///\n' "${path%/}" | spell)
      printf '%s\n' "$found" | while IFS= read -r name; do printf '%s\n' "$folder$name"; done

  - id: summaries
    after: list
    each: split(list.text, "\n")
    workers: 3
    flow: _summary
    with: {file: "{{ item }}", points: "{{ inputs.points }}"}
