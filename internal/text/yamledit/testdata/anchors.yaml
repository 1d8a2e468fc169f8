# heading
---
x-base: &base {tools: [read, grep], model: &tier low} # shared
x-more: &more
    timeout: 5m
    env: &env
        A: "1"
description: >
    A folded text
    over two lines.

    And é more.
empty:
steps: # the work
- &first
  id: one
  <<: [*base, *more]
  ask: |+
    kept

# about two
- <<: *first
  id: two   # beside
  model: *tier
  # under two

# loose

-   id: three
    env: *env
    ask: a plain text
      that wraps
    gates:
    - - nested
      - 'it''s'
    -
    - !!str 12
- {id: four, <<: *base, run: "a \" b"}
- run: |- # header
    last
