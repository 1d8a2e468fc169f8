import { execFileSync } from "node:child_process";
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

async function workUntilReviewed(rein: Rein) {
  const replies = {
    planner: [{ say: "Planned.", writes: { [`${item}/plan.md`]: "task-01", [`${item}/tasks/task-01.md`]: task } }],
    "build/tasks[0]/executor": [{ say: "Done.", writes: { "bonjour.sh": "echo Bonjour" } }],
    reviewer: [report],
  };
  rein.write({ "replies.yaml": JSON.stringify(replies) });
  const git = (...args: string[]) => execFileSync("git", args, { cwd: rein.dir, env: rein.env });
  git("init", "-qb", "work");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", ".");
  git("commit", "-qm", "Begin");
  expect(await rein.json("work", "start", "Greet in French", "--replies", "replies.yaml")).toMatchObject({
    status: "parked",
  });
}

test("one proposal is kept and one declined, and only the first reaches memory.md", async ({ page, rein }) => {
  await page.goto(rein.url("/work"));
  await expect(page.getByText("This project has no work items yet")).toBeVisible();
  await workUntilReviewed(rein);

  await expect(page.getByRole("table", { name: "Tasks" })).toContainText(/task-01.*bonjour.sh.*Done/);
  await expect(page.locator(".notice.tone-warn")).toContainText(/task-01.md.*is not run.*See that it greets/);
  const review = page.getByRole("region", { name: "Review" });
  await expect(review).toContainText(/Accepted.*Verifier: 0 gaps/s);
  const first = page.getByRole("article", { name: "Memory proposal 1" });
  await expect(first.locator(".diff .added")).toContainText(["Each language has its own script."]);
  await expectAccessible(page);
  expect(rein.read(".flow/memory.md")).not.toContain("Each language");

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
