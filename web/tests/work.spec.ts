import { execFileSync } from "node:child_process";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test, type Rein } from "./support";

const item = ".flow/work-items/work-item-001";

const task = `---
status: todo
---
# Write the greeter
## Context
There is none.
## Implementation Steps
1. Write it.
## Files
- bonjour.sh
## Verify
sh bonjour.sh
See that it greets in French.
## Done Condition
Verify passes.
**Depends on:** none
`;

const proposal = (fact: string) => `
### Memory Proposal
- Action: add
- Fact: ${fact}
- Evidence: bonjour.sh:1
- Reason: The next greeting needs it.
`;

const report = `## Reviewer Report — work-item-001
Critic: pass
Verifier: 0 gaps
Debugger: none
Lifecycle: synchronized
Memory: proposal
Recommendation: accepted
Route: none
${proposal("Each language has its own script.")}${proposal("Greetings end without a full stop.")}`;

const git = (rein: Rein, ...args: string[]) => execFileSync("git", args, { cwd: rein.dir, env: rein.env });

function prepare(rein: Rein, executor: object) {
  const replies = {
    planner: [
      {
        say: "Planned.",
        writes: { [`${item}/plan.md`]: "task-01 writes the greeter.", [`${item}/tasks/task-01.md`]: task },
      },
    ],
    "build/tasks[0]/executor": [executor],
    reviewer: [report],
  };
  rein.write({ "rein.yaml": JSON.stringify({ provider: { name: "fake", replies } }) });
  git(rein, "init", "-qb", "main");
  git(rein, "config", "user.name", "Test");
  git(rein, "config", "user.email", "test@example.com");
  git(rein, "add", ".");
  git(rein, "commit", "-qm", "Begin");
}

async function startWork(page: Page) {
  await page.getByRole("button", { name: "New work item" }).first().click();
  await page.getByLabel("Goal").fill("Greet in\nFrench");
  await page.getByLabel("Cap in dollars").fill("3");
  await expect(page.getByRole("dialog")).toContainText("committed on main. The run may spend up to $3.00");
  await page.getByLabel("Allow commits on main").check();
  await page.getByRole("button", { name: "Start" }).dblclick();
  await expect(page.getByRole("heading", { name: "Greet in French" })).toBeVisible();
}

test("one proposal is kept and one declined, and only the first reaches memory.md", async ({ page, rein }) => {
  await page.goto(rein.url("/work"));
  await expect(page.getByText("This project has no work items yet")).toBeVisible();
  prepare(rein, { say: "Done.", writes: { "bonjour.sh": "echo Bonjour" } });
  await startWork(page);
  await expect(page.getByRole("region", { name: "Plan" })).toContainText("task-01 writes the greeter.");

  await expect(page.getByRole("table", { name: "Tasks" })).toContainText(/task-01.*bonjour.sh.*Done/);
  await expect(page.locator(".notice.tone-warn")).toContainText(/task-01.md.*is not run.*See that it greets/);
  const review = page.getByRole("region", { name: "Review" });
  await expect(review).toContainText(/Accepted.*Verifier: 0 gaps/s);
  const first = page.getByRole("article", { name: "Memory proposal 1" });
  await expect(first.locator(".diff .added")).toContainText(["Each language has its own script."]);
  await expectAccessible(page);
  expect(rein.read(".flow/memory.md")).not.toContain("Each language");

  await expect(first.getByRole("button", { name: "Keep" })).toBeEnabled();
  rein.write({ "notes.txt": "Changed meanwhile." });
  await first.getByRole("button", { name: "Keep" }).click();
  await expect(first.getByRole("alert")).toContainText("Files changed after this was last asked");
  await first.getByRole("button", { name: "Keep" }).click();
  await page.getByRole("article", { name: "Memory proposal 2" }).getByRole("button", { name: "Decline" }).click();
  await expect(page.getByRole("navigation", { name: "Work items" })).toContainText("Complete");
  await expect(review).toContainText(/Kept Each language.*Declined Greetings end/);
  expect(rein.read(".flow/memory.md")).toContain("Each language has its own script.");
  expect(rein.read(".flow/memory.md")).not.toContain("full stop");

  await page
    .locator("main")
    .getByRole("link", { name: /work-\d{8}/ })
    .click();
  await expect(page).toHaveURL(/\/runs\/./);
});

test("a failed item says why, is carried on after HEAD has moved, and broken records are marked", async ({
  page,
  rein,
}) => {
  prepare(rein, { say: "Done.", writes: { "bonjour.sh": "echo No French; exit 1" } });
  const list = page.getByRole("navigation", { name: "Work items" });
  await page.goto(rein.url("/work"));
  await startWork(page);
  await expect(list).toContainText("Run failed");
  await expect(page.getByText("Its run stopped")).toHaveText(
    /^Its run stopped: gate command failed: task-01: Verify failed with exit code 1\s(No French\sfailed: sh bonjour\.sh|failed: sh bonjour\.sh\sNo French)$/,
  );
  git(rein, "commit", "-qm", "Mine", "--allow-empty");
  await expect(page.getByText("It cannot go on as things stand")).toContainText("HEAD is");

  const run = page.locator("main").getByRole("link", { name: /work-\d{8}/ });
  const failed = await run.innerText();
  await page.getByRole("button", { name: "Carry on" }).click();
  await page.getByLabel("Go on from HEAD").check();
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Carry on" }).click();
  await expect(run).not.toHaveText(failed);
  await expect(list).toContainText("Run failed");

  rein.write({
    [`${item}/tasks/task-01.md`]: "Broken.",
    ".flow/state.md": rein.read(".flow/state.md").replace("work-item-001", "work-item-009"),
  });
  await expect(list).toContainText(/\d+ problems/);
  await expect(page.getByText("state.md names work-item-009").first()).toBeVisible();
});
