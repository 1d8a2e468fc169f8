description: A claim that its quotation does not bear out is sent back
live: false
inputs: {path: notes}
files: {notes/price.md: "The price may have to rise.\n"}
replies:
  worker:
    - '- The price will rise. | "The price may have to rise"'
    - '- A higher price is possible. | "The price may have to rise"'
  reviewer: ["VERDICT: redo\nNothing was decided.", "VERDICT: ok"]
expect:
  calls: 4
  result: "[...]A higher price is possible.[...]"
