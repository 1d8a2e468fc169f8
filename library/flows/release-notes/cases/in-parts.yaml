description: The notes of a long log's parts are merged, and merged again if the reviewer objects
live: false
commands:
  log: |
    # Since v1.0.0
    commit aaaaaaaa Export orders as CSV
    === Next part ===
    commit bbbbbbbb Fix a crash on an empty basket
replies:
  worker:
    - &added "## Added\n- Orders can be exported as CSV. [aaaaaaaa]"
    - "## Fixed\n- An empty basket no longer crashes. [bbbbbbbb]"
  merge:
    - *added
    - "## Added\n- Orders can be exported as CSV. [aaaaaaaa]\n\n## Fixed\n- An empty basket no longer crashes. [bbbbbbbb]"
  reviewer: ["VERDICT: redo\nThe fix is left out.", "VERDICT: ok"]
expect:
  calls: 6
  result: "[...]- Orders can be exported as CSV.\n\n## Fixed\n- An empty basket no longer crashes."
