description: A week with no notes calls no agent
inputs: {inbox: .}
expect:
  calls: 0
  result: No notes changed in the last 7 days.
