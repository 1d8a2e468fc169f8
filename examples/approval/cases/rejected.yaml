description: A notice that is rejected is not sent
replies:
  draft: Closed on Friday.
decisions:
  approve-2: {reject: It is Monday.}
expect:
  status: failed
  steps: [draft, approve-2: rejected]
