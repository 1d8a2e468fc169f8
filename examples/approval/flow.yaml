description: Ask a person before the last step
provider:
  provider: fake
  replies:
    draft: The office is closed on Friday.
steps:
  - id: draft
    ask: Draft a one-line notice that the office is closed on Friday.
    tools: []
  - approve: Send this notice?
  - run: echo Sent:; cat
