description: A large change is reviewed in parts, whose findings are joined worst first
live: false
commands:
  diff/from: HEAD
  diff/patch: ""
  diff/parts: |
    diff --git a/a b/a
    === Next part ===
    diff --git a/b b/b

replies:
  part_finder: Something is wrong.
  part_checker:
    - say: {review: "- **low** `a:1`: untidy.", worst: low}
    - say: {review: "- **medium** `b:1`: slow.", worst: medium}

expect:
  text: {worst: medium}
  result: |
    The change was reviewed in 2 parts.
    [...]
    - **medium** `b:1`: slow.
    - **low** `a:1`: untidy.
