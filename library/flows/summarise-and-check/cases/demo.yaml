description: A quotation that is not in the document is caught
inputs: {path: notes}
files:
  notes/launch.md: |
    # Launch meeting

    The payment tests are not finished, so we will not ship before 4 May.
    Ana thinks that the price may have to rise, but nothing was decided.

replies:
  worker:
    - |
      - The launch waits for the payment tests, until 4 May at least. | "we will not ship before 4 May"
      - The price will rise. | "the price has to rise"
    - |
      - The launch waits for the payment tests, until 4 May at least. | "we will not ship before 4 May"
      - A higher price is possible, and not decided. | "the price may have to rise, but nothing was decided"
  reviewer: "VERDICT: ok"

expect:
  calls: 3
  result: "[...]launch.md[...]A higher price is possible, and not decided.[...]"
