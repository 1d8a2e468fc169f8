description: Write a release note, hold it to a gate, and have it reviewed
provider:
  provider: fake
  replies:
    writer:
      - Stuff was fixed.
      - "Fixed: a bug."
      - "Fixed: dates before 1970 are printed correctly."
    reviewer:
      - "VERDICT: redo\nSay which bug."
      - "VERDICT: ok"
steps:
  - id: writer
    ask: Write a one-line release note for a fix to dates before 1970.
    tools: []
    gates: [{gate: regex, pattern: "^Fixed: "}]
    repair: 1 # A failed gate gives the writer one more try.

  - role: reviewer
    tools: []
    on_redo: writer
