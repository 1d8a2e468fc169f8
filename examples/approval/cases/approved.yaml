replies:
  draft: Closed on Friday.
decisions:
  approve-2: approve
expect:
  result: |
    Sent:
    Closed on Friday.
