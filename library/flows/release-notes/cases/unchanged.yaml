description: A range with no commits calls no agent
inputs: {from: v1}
history:
  - {message: Open the shop, tag: v1}
expect:
  calls: 0
  result: "[...]There are no commits in that range."
