description: A clean checkout calls no agent
history:
  - {message: Add, files: {add.js: ""}}
expect:
  calls: 0
  result: There are no changes to review.
