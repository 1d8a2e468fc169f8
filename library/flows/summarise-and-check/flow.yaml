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
    run: |
      stop() { printf '%s\n' "$1" >&2; exit 1; }
      path={{ inputs.path }}
      path=${path:-${INBOX:-.}}
      case {{ inputs.points }} in "" | 0* | *[!0-9]*) stop "points must be a whole number above 0." ;; esac
      case $path in /* | . | ./*) ;; "~" | "~/"*) path=$HOME${path#?} ;; *) path=./$path ;; esac
      if [ -f "$path" ]; then
        [ -s "$path" ] || stop "$path is empty."
        printf '%s\n' "${path#./}"; exit
      fi
      found=$(cd "$path" 2>/dev/null || stop "There is no file or folder $path. Name one: --input path=FOLDER"
        find . \( -name '.?*' -o -name node_modules \) -prune -o -type f -size +0 \
          \( -iname '*.md' -o -iname '*.txt' -o -iname '*.org' -o -iname '*.rst' \) -print) || exit
      [ -n "$found" ] || stop "There is no .md, .txt, .org or .rst file in $path."
      count=$(printf '%s\n' "$found" | wc -l)
      [ $count -le 50 ] || stop "$path has $((count)) documents, and the limit is 50. Name a folder inside it."
      printf '%s\n' "$found" | LC_ALL=C sort | while IFS= read -r file; do
        file=${path%/}/${file#./}
        printf '%s\n' "${file#./}"
      done

  - id: summaries
    after: list
    each: split(list.text, "\n")
    workers: 3
    flow: _summary
    with: {file: "{{ item }}", points: "{{ inputs.points }}"}
