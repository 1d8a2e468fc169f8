import type { Rein } from "./rein";

/** A flow with some of everything: items, a sub-flow, a gate, a send-back, a changed file and a choice. */
const release = {
  "flows/release/flow.yaml": `
description: Fix, review and ship
max_cost: 2
steps:
  - {id: plan, ask: "Plan this: {{ task }}", output: {parts: list}}
  - {id: notes, each: plan.parts, ask: "Write the notes for {{ item }}."}
  - id: fix
    needs: plan
    ask: Fix the bug.
    writes: product
    gates: [{gate: command, command: "grep -c 'a + b' add.go"}]
  - {id: review, role: reviewer, on_redo: fix}
  - {id: checks, flow: checks, needs: notes}
  - {id: both, join: [checks, review]}
  - {id: where, approve: "Where should this go?", choices: [staging, live]}
  - {id: stage, run: echo staged, needs: where.staging}
  - {id: ship, run: echo shipped, needs: where.live}
`,
  "flows/checks/flow.yaml": "steps:\n  - {id: lint, run: echo clean}\n  - {id: unit, run: echo 42 tests pass}\n",
  "add.go": "package add\n\nfunc Add(a, b int) int { return a - b }\n",
  "replies.yaml": JSON.stringify({
    plan: [{ say: '{"parts": ["parser", "docs", "cli"]}', usage: { input: 12000, output: 400 } }],
    notes: [{ say: "Nothing changes for users.", usage: { input: 3000, output: 200 } }],
    fix: [
      { say: "Changed the sign.", writes: { "add.go": "package add\n\nfunc Add(a, b int) int { return a + b }\n" } },
      {
        say: "## Fixed\n\n- `Add` now **adds**\n- It has a comment",
        writes: { "add.go": "package add\n\n// Add sums.\nfunc Add(a, b int) int { return a + b }\n" },
        usage: { input: 40000, output: 2000 },
      },
    ],
    review: [{ say: "VERDICT: redo\nIt needs a comment." }, { say: "VERDICT: ok\nThe sign is right." }],
  }),
};

/** Starts the release flow in a terminal, where it parks at its question, and returns the run's id. */
export async function parkRelease(rein: Rein): Promise<string> {
  rein.write(release);
  return start(rein, "release", "--task", "Add gives the wrong sum", "--replies", "replies.yaml");
}

/** Runs a flow in a terminal, on the fake provider, until it stops. */
export async function start(rein: Rein, flow: string, ...options: string[]): Promise<string> {
  const { stdout, stderr } = await rein.cli("run", flow, "--provider", "fake", "--json", ...options);
  const { id } = JSON.parse(stdout) as { id?: string };
  if (!id) throw new Error(`no run was started: ${stdout}${stderr}`);
  return id;
}

export function writeFlow(rein: Rein, name: string, yaml: string) {
  rein.write({ [`flows/${name}/flow.yaml`]: yaml });
}

/** A command that goes on when the test writes the file. */
export const until = (file: string) => `until test -e ${file}; do sleep 0.05; done`;
