description: The gate asks for a repair, and the reviewer for another round
replies:
  writer:
    - Stuff was fixed.
    - "Fixed: a bug."
    - "Fixed: dates before 1970."
  reviewer:
    - "VERDICT: redo\nSay which bug."
    - "VERDICT: ok"
expect:
  steps:
    - writer: gate failed
    - writer
    - reviewer: redo
    - writer
    - reviewer
  text:
    writer: "Fixed: dates before 1970."
