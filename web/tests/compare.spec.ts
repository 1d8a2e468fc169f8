import { execFileSync } from "node:child_process";
import { expect, expectAccessible, test, type Rein } from "./support";

/** Commits a bug and then its fix, and has two scripted contenders try that fix. */
async function compare(rein: Rein, ...options: string[]) {
  rein.write({
    "rein.yaml": "test: sh test.sh\n",
    "test.sh": "echo 1..1; echo ok 1 - loads\n",
    "add.sh": "echo $(($1 - $2))\n",
    "flows/fix/flow.yaml": 'steps: [{id: fix, ask: "{{ task }}", tools: [edit]}]\n',
    "right.yaml": 'fix: {say: Done., usage: {output: 9000}, writes: {add.sh: "echo $(($1 + $2))"}}\n',
    "idle.yaml": "fix: {say: Done., usage: {output: 2000}}\n",
  });
  rein.commit();
  rein.write({
    "add.sh": "echo $(($2 + $1))\n",
    "test.sh": 'echo 1..2; echo ok 1 - loads; [ "$(sh add.sh 1 2)" = 3 ] || printf "not "; echo ok 2 - adds\n',
  });
  const identity = ["-c", "user.name=Pat", "-c", "user.email=pat@example.com"];
  execFileSync("git", [...identity, "commit", "-qam", "Add <b>properly</b>"], { cwd: rein.dir, env: rein.env });
  return rein.cli("compare", "fix", "--replies=right.yaml", "--replies=idle.yaml", "--from-history=1", ...options);
}

test("a comparison is plotted, and each trial leads to its run", async ({ page, rein }) => {
  await page.goto(rein.url("/comparisons"));
  await expect(page.getByText("Nothing has been compared yet")).toBeVisible();
  expect(await compare(rein)).toMatchObject({ code: 0 });
  await page.getByRole("link", { name: "right · idle" }).click();

  const scores = page.getByRole("region", { name: "Scores" });
  await expect(scores.getByRole("row", { name: "right" })).toContainText(/1 of 1.*21% to 100%/);
  await expect(scores.getByRole("row", { name: "idle" })).toContainText(/0 of 1.*0% to 79%.*no pass/);
  await expect(page.getByText("This sample cannot tell right from idle.")).toBeVisible();
  await expect(page.getByText("Add <b>properly</b>")).toBeVisible();

  const right = page.getByRole("img", { name: /^right: 100% pass/ });
  const idle = page.getByRole("img", { name: /^idle: 0% pass/ });
  await right.focus();
  await page.keyboard.press("Tab");
  await expect(idle).toBeFocused();
  const [dear, cheap] = [await right.boundingBox(), await idle.boundingBox()];
  expect(dear?.x).toBeGreaterThan(cheap?.x ?? Infinity);
  expect(dear?.y).toBeLessThan(cheap?.y ?? 0);
  await expectAccessible(page);

  await page.setViewportSize({ width: 375, height: 700 });
  await expect(right).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);

  await page.getByRole("link", { name: /^idle on \w+, trial 1: failed\. test adds/ }).click();
  await expect(page).toHaveURL(/\/runs\/fix-/);
});

test("a comparison that the cap has ended counts no failure, and says how to go on", async ({ page, rein }) => {
  expect(await compare(rein, "--max-cost=0.001")).toMatchObject({ code: 4 });
  await page.goto(rein.url("/comparisons/last"));
  await expect(page.getByText(/rein compare resume \S+ --max-cost USD/)).toBeVisible();
  await expect(page.getByText("No case has been finished by every contender yet.")).toBeVisible();
  await expect(page.getByRole("link", { name: /^right on \w+, trial 1: unfinished/ })).toBeVisible();
  await page.goto(rein.url("/comparisons/none"));
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
});
