description: Each item gets its own reply, whichever is answered first
replies:
  translate: [bonjour, hallo, hola]
expect:
  calls: 3
  result: "[...]bonjour[...]hallo[...]hola"
