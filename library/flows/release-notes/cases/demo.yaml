description: A note that cites no commit of the release is caught
history:
  - {message: Open the shop, tag: v1.0.0, files: {shop.txt: "Open\n"}}
  - {message: Export orders as CSV, files: {export.txt: "Export orders as CSV\n"}}
  - {message: Tidy the build, files: {build.txt: "Tidy the build\n"}}
  - {message: Fix a crash on an empty basket, files: {basket.txt: "Fix a crash on an empty basket\n"}}

replies:
  worker:
    - |
      ## Added
      - Orders can be exported as CSV. [3d4a3584]

      ## Fixed
      - An empty basket no longer crashes the checkout. [70e465a3]
      - The shop is twice as fast. [0123abcd]
    - |
      ## Added
      - Orders can be exported as CSV. [3d4a3584]

      ## Fixed
      - An empty basket no longer crashes the checkout. [70e465a3]
  reviewer: "VERDICT: ok"

expect:
  result: |
    [...]
    ## Added
    - Orders can be exported as CSV.

    ## Fixed
    - An empty basket no longer crashes the checkout.
