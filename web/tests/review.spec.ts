import type { Page, Route } from "@playwright/test";
import { expect, expectAccessible, test } from "./support";
import { start, writeFlow } from "./support/flows";
import { jobs, runNight } from "./support/night";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

test("a night is reviewed, and comments on its lines go back as one revision", async ({ page, context, rein }) => {
  const id = await runNight(rein);
  const fetched: string[] = [];
  page.on("request", (request) => request.url().includes("/later/") && fetched.push(request.url()));
  await page.goto(rein.url("/runs?find=CHECKOUT"));
  await page.getByRole("link", { name: "Clear the checkout backlog" }).click();
  await expect(page.locator(".run-head")).toContainText(
    /project.*backlog.*Partly done2 of 3 jobs done.*of \$.*rein\/night/,
  );
  await expect(page.getByRole("listitem", { name: jobs[2] })).toContainText(/1 failing.*expected 1999, got 2000/s);
  await expect(page.getByRole("listitem", { name: jobs[2] }).locator(".reason p")).toHaveText(/^gate tests failed: /);
  await page.getByRole("group", { name: "Already broken" }).getByText("tax_by_region").click();
  await expect(page.getByRole("group", { name: "Already broken" })).toContainText("no rates");
  await page.getByRole("group", { name: "Failed before, and pass now" }).getByText("total_counts_quantity").click();
  await expect(page.getByText("expected 600, got <b>200</b>")).toBeVisible();
  await expectAccessible(page);
  expect(fetched).toEqual([]);

  await page.getByRole("tab", { name: "Steps" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText("workPartly done");

  await page.getByRole("tab", { name: "Changes" }).click();
  const file = (name: string) => page.getByRole("region", { name, exact: true });
  await expect(file("cart.py").locator(".diff-code-insert .syntax-keyword").first()).toHaveText("return");
  await expect(file("тексты/корзина.json")).toContainText(/New.*<img src=x>/);
  await expect(file("uv.lock")).toContainText(/Generated.*Show its 1 changed line/);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await expect(file("uv.lock")).toContainText("version = 1");
  await page.keyboard.press("k");
  for (const key of ["Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"])
    await page.keyboard.press(key);
  await page.keyboard.type("Just call it a line");
  await page.reload();
  await button(page, "Side by side").click();
  await expect(page.locator(".diff-split").getByLabel("Your comment on cart.py:6")).toHaveValue("Just call it a line");
  await expectAccessible(page);

  const other = await context.newPage();
  await other.goto(rein.url(`/runs/${id}?step=work[0]`));
  await other.getByRole("tab", { name: "Diff" }).click();
  await expect(other.getByLabel("Your comment on cart.py:6")).toHaveValue("Just call it a line");
  await page.route("**/revise", (route) => setTimeout(() => void route.continue(), 300));
  await button(page, "Send 1 comment").click();
  await expect(page.getByLabel("Send it to")).toHaveValue("work[0]");
  await button(page, "Send back").dblclick();
  await expect(page.getByRole("navigation", { name: "Changed files" }).getByRole("button")).toHaveText([/cart.py/]);
  await expect(file("cart.py").locator(".diff-code-delete")).toContainText("item.quantity");
  await expect(file("cart.py").locator(".diff-code-insert")).toContainText("line.quantity");
  await expect(button(other, "Revise")).toBeVisible();
  expect(await rein.json("report", id)).toMatchObject({ revisions: 1 });
  await other.getByRole("tab", { name: "Outcome" }).click();
  const revised = other.getByRole("listitem", { name: jobs[0] });
  await revised.getByText(/^Count each/).click();
  await expect(revised).toContainText(/1 fixed.*Multiplied by the quantity.*On revising it:Named it/);
  await other.goto(rein.url(`/runs/${id}?step=work[0]/do`));
  await other.getByRole("tab", { name: "Prompt" }).click();
  await expect(other.getByRole("tabpanel", { name: "Prompt" })).toContainText(/cart.py:6.*Just call it a line/s);

  await page.getByLabel("Since").selectOption("0");
  await page.getByLabel("Job").selectOption("work[2]");
  await expect(file("discount.py")).toContainText("RATE = 0.1");
  await button(page, "Open a pull request").click();
  await button(page, "Push and open").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("remote");
});

test("a form outlasts Escape, and a late answer is told but takes nobody away", async ({ page, rein }) => {
  writeFlow(
    rein,
    "night",
    `worktree: true
steps: [{id: work, each: '["roof", "door"]', ask: Do., tools: [write], gates: [tests], worktree: true, keep_going: true}]`,
  );
  const replies = { "work[0]": [{ say: "Done.", writes: { roof: "1" } }], "work[1]": [{ error: "400" }] };
  rein.write({ "rein.yaml": "test: echo ok 1 - a; echo 1..1", "../replies.yaml": JSON.stringify(replies) });
  rein.commit();
  const id = await start(rein, "night", "--replies", "../replies.yaml");
  await page.goto(rein.url(`/runs/${id}`));
  await expect(page.getByRole("listitem", { name: "door" })).toContainText("not tested");

  const sendAndLeave = async (name: string, verb: string) => {
    const held = new Promise<Route>((resolve) => void page.route(`**/${verb}`, resolve));
    await button(page, name).click();
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: "Flows" }).click();
    await (await held).continue();
  };
  await button(page, "Open a pull request").click();
  await sendAndLeave("Push and open", "pull-request");
  await expect(page.getByText(/That was not done.*remote/)).toBeVisible();

  await page.goBack();
  await button(page, "Revise").click();
  await page.getByLabel("What should change").fill("Steeper");
  await page.getByLabel("Send it to").selectOption("work[0]");
  await page.keyboard.press("Escape");
  await button(page, "Revise").click();
  await expect(page.getByLabel("Send it to")).toHaveValue("work[0]");
  await sendAndLeave("Send back", "revise");
  await page.waitForFunction(() => !JSON.stringify(localStorage).includes("Steeper"));
  await expect(page).toHaveURL(/flows$/);

  await page.setViewportSize({ width: 390, height: 700 });
  await expect(button(page, "Run night")).toBeInViewport({ ratio: 1 });
});

test("a review that was overtaken, and a commit that could not be signed, are marked", async ({ page, rein }) => {
  const write = (id: string) => `{id: ${id}, ask: Write., tools: [write]}`;
  writeFlow(rein, "late", `worktree: true\nsteps: [${write("a")}, {role: reviewer, on_redo: a}, ${write("b")}]`);
  rein.write({ "../replies.yaml": "{a: [{say: A., writes: {a: x}}], b: [{say: B., writes: {b: x}}]}" });
  rein.commit();
  rein.write({
    "../home/.gitconfig": "[user]\nname=Pat\nemail=pat@example.com\n[commit]\ngpgsign\n[gpg]\nprogram=false",
  });
  await page.goto(rein.url(`/runs/${await start(rein, "late", "--replies", "../replies.yaml")}`));
  await expect(page.getByText("Files have changed since it looked")).toBeVisible();
  await expect(page.getByText(/without a signature, since signing failed/)).toBeVisible();
});

test("a redo and an undo say first which files they change, and a refusal asks for trust", async ({ page, rein }) => {
  writeFlow(rein, "write", "steps: [{id: do, ask: Write., tools: [write]}]");
  rein.write({ "a.txt": "old\n", "../replies.yaml": 'do: [{say: Done., writes: {a.txt: "new\\n"}}]' });
  const id = await start(rein, "write", "--replies", "../replies.yaml");
  await page.goto(rein.url(`/runs/${id}`));
  await button(page, "Undo").click();
  await expect(page.getByRole("group", { name: "These lose the run's changes" })).toHaveText("a.txt");
  expect(rein.read("a.txt")).toBe("new\n");
  await button(page, "Undo the changes").click();
  await expect(page.getByText("Took the run's changes out of 1 file.")).toBeVisible();
  expect(rein.read("a.txt")).toBe("old\n");

  rein.write({ "a.txt": "mine\n", "rein.yaml": "notify: {command: 'true'}\n" });
  await rein.stop();
  delete rein.env.REIN_TRUST;
  await rein.serve();
  await page.goto(rein.url(`/runs/${id}?step=do`));
  await button(page, "Redo from here").click();
  await expect(page.getByRole("group", { name: "losing those edits" })).toHaveText("a.txt");
  await button(page, "Redo").click();
  await button(page, "Trust this list").click();
  await expect(button(page, "Trusted")).toBeVisible();
  await button(page, "Redo").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await page.getByRole("tab", { name: "Outcome" }).click();
  await expect(page.getByText(/put back a.txt; what they held, with any edits of yours, is kept in/)).toBeVisible();
});

test("jobs go by their names in every view, and the menus have them all", async ({ page, rein }) => {
  const rooms = JSON.stringify(JSON.stringify(Array.from({ length: 103 }, (_, i) => `Room ${i}`)));
  writeFlow(rein, "paint", "steps: [{id: do, log: Done.}]");
  writeFlow(
    rein,
    "house",
    `steps: [{id: plan, ask: Plan.}, {id: work, each: ${rooms}, flow: paint, keep_going: true}]`,
  );
  await page.goto(rein.url(`/runs/${await start(rein, "house")}?step=work[2]/do`));
  await expect(page.getByRole("navigation", { name: "Sub-flows" })).toHaveText("house / Room 2");
  await expect(page.getByRole("region", { name: "Step" }).locator("header")).toContainText(/Room 2.*work\/do/);
  for (const name of ["Timeline", "Steps"]) {
    await page.getByRole("tab", { name }).click();
    await expect(page.getByRole("tabpanel", { name })).toContainText("Room 2 work");
    await expect(page.getByRole("main")).not.toContainText("work[");
  }
  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(page.getByLabel("Job").getByRole("option")).toHaveCount(104);
  await button(page, "Revise").click();
  await page.getByLabel("Send it to").selectOption({ label: "Room 102" });
  await expect(page.getByLabel("Send it to")).toHaveValue("work[102]");
});

test("a long diff is drawn as it is reached, and a file opens whole for a comment", async ({ page, rein }) => {
  const lines = (from: number, to: number, sign: string) =>
    Array.from({ length: to - from }, (_, i) => `const n${from + i} = ${sign}1;\n`).join("");
  const files = (sign: string) => ({ "a.ts": lines(0, 400, sign), "b.ts": lines(0, 30, "") + lines(30, 31, sign) });
  writeFlow(rein, "flip", "steps: [{id: do, ask: Flip., tools: [write]}]");
  rein.write({ ...files("-"), "../replies.yaml": JSON.stringify({ do: [{ say: "Done.", writes: files("+") }] }) });
  await page.goto(rein.url(`/runs/${await start(rein, "flip", "--replies", "../replies.yaml")}?view=changes`));
  const [a, b] = [page.getByRole("region", { name: "a.ts" }), page.getByRole("region", { name: "b.ts" })];
  await expect(a.locator(".syntax-keyword").first()).toBeInViewport();
  await expect(a.locator("pre").filter({ hasText: "n200 = +1" })).toBeAttached();
  await page.locator(".diff-files").evaluate((pane) => pane.scrollTo(0, 12_000));
  await expect(a.locator(".diff-code-insert:has(.syntax-keyword)", { hasText: "n200 = +1" })).toBeInViewport();
  await page.keyboard.press("j");
  await expect(a.locator(".diff-code-insert").last()).toHaveText("const n399 = +1;");
  await expect(b.locator(".diff-code-insert .diff-code-edit")).toHaveText("+");

  await expect(b).not.toContainText("n0 ");
  await b.getByRole("button", { name: "Whole file" }).click();
  await b.getByRole("button", { name: "Comment on line 2", exact: true }).click();
  await page.keyboard.type("This one too");
  await page.reload();
  await page.getByRole("navigation", { name: "Changed files" }).getByRole("button", { name: "b.ts" }).click();
  await expect(b.getByLabel("Your comment on b.ts:2")).toHaveValue("This one too");
});

test("deleted, renamed and binary files are labelled", async ({ page, rein }) => {
  writeFlow(rein, "tidy", "steps: [{ask: Think.}, {run: 'rm gone; mv old new; head -c 9 /dev/zero > blob'}]");
  rein.write({ gone: "x\n", old: "one\ntwo\n" });
  await page.goto(rein.url(`/runs/${await start(rein, "tidy")}?view=changes`));
  await expect(page.locator(".diff-file > header")).toHaveText([/blob.*Binary/, /gone.*Deleted/, /old → new.*Renamed/]);
});

test("what takeovers cost is told apart from the cap, and an unknown sum is not zero", async ({ page, rein }) => {
  writeFlow(rein, "think", "steps: [{ask: Think.}]");
  const id = await start(rein, "think");
  // A takeover needs a terminal and an agent program, so e2e makes the real ones.
  const unknown = { unmeasured_takeovers: 2 };
  await page.route(/\/api\/(spend|runs\/.*\/overview)/, async (route) => {
    const answer = (await (await route.fetch()).json()) as { spend?: object };
    const taken = answer.spend ? { spend: { ...answer.spend, ...unknown, takeover_usd: 1.25 } } : unknown;
    await route.fulfill({ json: { ...answer, ...taken } });
  });
  await page.goto(rein.url(`/runs/${id}`));
  await expect(page.getByText("$1.25, and 2 takeovers of unknown cost, outside the cap")).toBeVisible();
  await page.getByRole("link", { name: "Spend" }).click();
  await expect(page.getByText("This leaves out 2 takeovers of unknown cost.")).toBeVisible();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
