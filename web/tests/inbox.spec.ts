import { expect, expectAccessible, test } from "./support";
import { parkRelease, start, writeFlow } from "./support/flows";

const gated = `
inputs: {target: {}}
steps:
  - {id: draft, ask: Draft it.}
  - {id: gate, approve: "Publish to {{ inputs.target }}?"}
  - id: polish
    ask: Polish it.
  - run: echo {{ inputs.target }} {{ polish.text }} >> published`;

interface Shown {
  passes: { decision?: { note?: string } }[];
}

test("a run from a terminal is approved here, and continues once with its launch options", async ({ page, rein }) => {
  writeFlow(rein, "gated", gated);
  rein.write({ "site/index": "", "replies.yaml": "draft: [{say: A first draft}]\npolish: [{say: scripted}]" });
  await page.goto(rein.url("/inbox"));
  await expect(page.getByText("Nothing is waiting for you")).toBeVisible();
  const id = await start(
    rein,
    "gated",
    "--input",
    "target=blog",
    "--workdir",
    "site",
    "--replies",
    "replies.yaml",
    "--max-cost",
    "7",
  );

  const question = page.getByRole("article", { name: "gated: gate" });
  await expect(question).toContainText(/site.*of \$7.00 so far.*Publish to blog\?.*A first draft/);
  await expect(page.getByRole("link", { name: "Inbox 1" })).toBeVisible();
  await expect(page).toHaveTitle("(1) Inbox · rein");
  await question.getByLabel("Note").fill("Go ahead");
  // The note waits while the person looks elsewhere.
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await expect(question).toBeHidden();
  await page.goBack();
  await page.reload();
  await question.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByText("Nothing is waiting for you")).toBeVisible();

  await expect.poll(() => rein.json("show", id)).toMatchObject({ status: "ok", fake: true, max_cost: 7 });
  expect(rein.read("site/published")).toBe("blog scripted\n");
  const { passes } = await rein.json<Shown>("show", id);
  expect(passes.flatMap(({ decision }) => decision?.note ?? [])).toEqual(["Go ahead"]);
});

test("of two decisions at once, one is recorded and the other is told so", async ({ page, context, rein }) => {
  writeFlow(rein, "gated", gated);
  const id = await start(rein, "gated", "--input", "target=blog");
  // Both requests are held until both have been made.
  const held: (() => Promise<void>)[] = [];
  await context.route("**/approve", async (route) => {
    if (held.push(() => route.continue()) === 2) await Promise.all(held.map((release) => release()));
  });
  const tabs = [page, await context.newPage()];
  for (const tab of tabs) {
    await tab.goto(rein.url("/inbox"));
    await tab.getByRole("button", { name: "Approve" }).click();
  }
  const told = async () =>
    (await Promise.all(tabs.map((tab) => tab.locator(".toast, .verdict :text('Approved')").allTextContents())))
      .flat()
      .sort();
  await expect.poll(told).toEqual(["Approved.", expect.stringContaining("Your decision was not recorded")]);

  await expect.poll(() => rein.json("show", id)).toMatchObject({ status: "ok" });
  expect((await rein.json<Shown>("show", id)).passes.filter(({ decision }) => decision)).toHaveLength(1);
  expect(rein.read("published").match(/blog/g)).toHaveLength(1);
});

test("a question comes with the diff so far, and can be rejected", async ({ page, rein }) => {
  const id = await parkRelease(rein);
  await page.goto(rein.url("/inbox"));
  await expect(page.locator(".diff .added")).toHaveText(["+// Add sums.", "+func Add(a, b int) int { return a + b }"]);
  await expectAccessible(page);
  await expect(page.getByText("Reject fails the run.")).toBeVisible();
  await page.getByRole("button", { name: "Reject" }).click();
  await expect.poll(() => rein.json("show", id)).toMatchObject({ status: "failed", cause: "rejected" });
});

test("questions hold still, keep their notes, and show a command's output as it is", async ({ page, rein }) => {
  const output = "rm -rf build/*/tmp/* __init__.py";
  writeFlow(
    rein,
    "all",
    `steps: [{id: job, each: '["屋根", "door", "wall"]', flow: one, workers: 3, keep_going: true}]`,
  );
  writeFlow(
    rein,
    "one",
    `steps: [{id: plan, run: "echo '${output}'"}, {id: ask, approve: "Run it?"}, {id: make, run: "echo >> made"}]`,
  );
  const id = await start(rein, "all");
  await page.route("**/approve", (route) => setTimeout(() => void route.continue(), 100));
  await page.goto(rein.url("/inbox"));
  const cards = page.getByRole("article");
  const [first, second, third] = [cards.nth(0), cards.nth(1), cards.nth(2)];
  await expect(cards.filter({ hasText: "屋根" })).toContainText(output);
  await second.getByLabel("Note").fill("Not that folder");
  await third.getByLabel("Note").fill("Overtaken");

  const approve = first.getByRole("button", { name: "Approve" });
  await approve.click({ trial: true });
  const places = () => cards.evaluateAll((all) => all.map((card) => card.getBoundingClientRect().top));
  const [before, spot] = [await places(), await approve.boundingBox()];
  await approve.dblclick();
  await expect(first).toContainText("Approved.");
  await expect(page).toHaveTitle(/^\(2\)/);
  await page.mouse.click((spot?.x ?? 0) + 20, (spot?.y ?? 0) + 10);
  await expect(first.getByRole("group", { name: "Decision" })).toBeFocused();
  expect(await places()).toEqual(before);

  // The first job has changed a file since the others were shown.
  await second.getByRole("button", { name: "Show the new question" }).click();
  await expect(second).toContainText(/made.*New.*Reject fails this job/);
  await second.getByRole("button", { name: "Reject" }).click();
  await expect(second).toContainText("Rejected.");
  await rein.cli("approve", id);
  await expect(third).toContainText("This no longer waits for you. Your note is kept.");
  const { passes } = await rein.json<Shown>("show", id);
  expect(passes.flatMap(({ decision }) => (decision ? (decision.note ?? "") : []))).toEqual([
    "",
    "Not that folder",
    "",
  ]);
  await page.reload();
  await expect(page.getByText("Overtaken")).toBeVisible();
});

test("a question whose time has run out leaves the inbox, and its run can be resumed", async ({ page, rein }) => {
  // A limit this short is sat out, so the run is left by stopping the server that holds it.
  writeFlow(rein, "brief", `steps: [{id: ask, approve: "Go?", timeout: 3s}, {log: Too late., needs: ask.failed}]`);
  await rein.post("/api/runs", { flow: "brief" });
  const headers = { Authorization: `Bearer ${rein.env.REIN_TOKEN}` };
  const inbox = async (): Promise<unknown> => (await fetch(`${rein.origin}/api/inbox`, { headers })).json();
  await expect.poll(inbox, { intervals: [20] }).toMatchObject({ total: 1 });
  await rein.stop();
  await rein.serve();
  await expect.poll(() => rein.json("runs")).toMatchObject({ runs: [{ lapsed: 1 }] });
  await page.goto(rein.url("/inbox"));
  await expect(page.getByText("Nothing is waiting for you")).toBeVisible();
  await page.goto(rein.url("/runs/last"));
  await expect(page.getByText("Its time has run out")).toBeVisible();
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
  await expect(page.locator(".run-head").getByRole("status")).toHaveText("Done");
});
