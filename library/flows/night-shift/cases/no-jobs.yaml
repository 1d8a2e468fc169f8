description: An empty list calls no agent
inputs: {jobs: "true", test: "true"}
expect:
  calls: 0
  result: "0 of 0 jobs done.[...]There were no jobs."
