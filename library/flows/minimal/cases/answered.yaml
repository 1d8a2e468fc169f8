description: One agent answers, and changes nothing
files:
  README.md: A shop. Build it with make, and test it with make test.
replies:
  worker: It is a shop.
expect:
  steps: [worker]
  changed: []
