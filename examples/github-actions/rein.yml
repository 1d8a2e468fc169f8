# Copy this to .github/workflows/. Giving an issue the label "rein", which takes triage access, has it fixed.
name: rein

on:
  issues:
    types: [labeled]

permissions:
  contents: read

concurrency: rein-${{ github.event.issue.number }}

jobs:
  fix:
    if: github.event.label.name == 'rein'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - name: Install rein and an agent program
        env:
          SOURCE: ${{ vars.REIN_REPOSITORY }} # the address from which you cloned rein
        run: |
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/rein"
          go -C "$RUNNER_TEMP/rein" install ./cmd/rein
          npm install --global @anthropic-ai/claude-code
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"
      # Install your project's own dependencies here, so that its tests run.
      - name: Fix the issue
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.REIN_TOKEN }} # may write contents and pull requests, and read issues, checks and actions
          ISSUE: ${{ github.event.issue.number }}
          REIN_TRUST: "1"
        run: rein run fix-with-test --issue "$ISSUE" --pr --follow --max-cost 10
      - if: always()
        run: rein report last >>"$GITHUB_STEP_SUMMARY"
