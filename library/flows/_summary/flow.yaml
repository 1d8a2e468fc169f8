description: Summarise one document, for summarise-and-check
inputs:
  file: {description: "The document, with the escapes that the format %b reads"}
  points: {description: The most points}

x-quoted: &quoted
  gate: command
  command: |
    LC_ALL=C awk -v most={{ inputs.points }} '
      function fault(why) { print why ": " $0; faults++ }
      function even(text) {
        gsub(/\342\200\234|\342\200\235/, "\"", text); gsub(/\342\200\230|\342\200\231/, "\047", text)
        gsub(/[*_`]/, "", text); gsub(/\302\240/, " ", text); gsub(/[ \t\r]+/, " ", text); gsub(/^ | $/, "", text)
        return text
      }
      FILENAME == ARGV[1] { if ((line = even($0)) != "") source = source " " line; next }
      /^ *([-*+]|[0-9]+[.)]) / {
        if (++points == most + 1) fault("There is room for only " most " points")
        line = even($0)
        if (!match(line, /\| ".+"$/)) { fault("This does not end with | and a quotation"); next }
        quotation = substr(line, RSTART + 3, RLENGTH - 4); sub(/[.,]$/, "", quotation)
        if (quotation == "" || !index(source, quotation)) fault("The document does not have these words")
      }
      END { exit faults > 0 }
    ' {{ document.file }} {file}

steps:
  - id: document
    env: {LC_ALL: C}
    run: |
      name={{ inputs.file }}
      file=$(printf '%b/' "$name"); file=${file%/}
      case $file in /*) ;; *) file=./$file ;; esac
      [ -r "$file" ] || { printf '%s may not be read.\n' "$name" >&2; exit 1; }
      case $(od -An -tx1 -N2 "$file" | tr -d ' ') in
        fffe | feff) iconv -f UTF-16 -t UTF-8 "$file" ;;
        *) cat "$file" ;;
      esac | awk '
        size <= 100000 && size + length($0) >= 100000 {
          rest = substr($0, 1, 100000 - size); sub(/([\300-\377][\200-\277]*|[A-Za-z0-9_+\/=-]+)$/, "", rest)
          print rest "\nOnly the first 100 kB of this document were read."; size = 100001
        }
        size <= 100000 { print; size += length($0) + 1 }
      '

  - role: worker
    model: mid
    tools: []
    repair: 2
    gates: [*quoted]

  - role: reviewer
    model: mid
    tools: []
    repair: 1
    gates: [*quoted]
    on_redo: worker

  - id: summary
    run: |
      printf '## %s\n\n%s\n' {{ inputs.file }} "$(cat)"
      tail -n 1 {{ document.file }} | LC_ALL=C awk '/^Only the first 100 kB of this/ { print "\n" $0 }'
