description: Translate one word into three languages at once
provider:
  provider: fake
  replies:
    translate[0]: bonjour
    translate[1]: hallo
    translate[2]: hola
steps:
  - id: translate
    each: '["French", "German", "Spanish"]'
    workers: 3
    ask: Say "hello" in {{ item }}, and nothing else.
    tools: []
