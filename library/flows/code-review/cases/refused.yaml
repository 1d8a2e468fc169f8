description: A finding as bad as fail_on ends the run with a fail step
inputs: {fail_on: medium}
history:
  - message: Add
    files: {add.js: "exports.add = (a, b) => a + b;\n"}
files: {add.js: "exports.add = (a, b) => a - b;\n"}

replies:
  finder: add.js:1 subtracts.
  checker: {say: {review: "- **high** `add.js:1`: add subtracts.", worst: high}}

expect:
  status: failed
  cause: fail step
  result: "- **high** `add.js:1`: add subtracts."
