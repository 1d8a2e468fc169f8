project: {name: bakery, stack: [flour, sh]}
read_first:
  baker: [docs/ovens.md]
standards:
  forbidden: [margarine]
gates:
  tests: [sh, -c, "grep -q baked bun.txt || { echo The bun is raw.; exit 1; }"]
