replies:
  answer: A list of steps.
expect:
  result: A list of steps.
