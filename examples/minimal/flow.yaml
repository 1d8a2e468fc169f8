description: Ask one agent one question
provider:
  provider: fake
  replies:
    answer: A flow is a folder with a flow.yaml, which lists its steps.
steps:
  - id: answer
    ask: In one sentence, what is a flow?
    tools: []
