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
  await expect(question).toContainText(/of \$7.00 so far.*Publish to blog\?.*A first draft/);
  await expect(page.getByRole("link", { name: "Inbox 1" })).toBeVisible();
  await question.getByLabel("Note").fill("Go ahead");
  // The note waits while the person looks elsewhere.
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await expect(question).toBeHidden();
  await page.goBack();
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
    (await Promise.all(tabs.map((tab) => tab.locator(".toast").allTextContents()))).flat().sort();
  await expect.poll(told).toEqual(["Approved gate", expect.stringContaining("Your decision was not recorded")]);

  await expect.poll(() => rein.json("show", id)).toMatchObject({ status: "ok" });
  expect((await rein.json<Shown>("show", id)).passes.filter(({ decision }) => decision)).toHaveLength(1);
  expect(rein.read("published").match(/blog/g)).toHaveLength(1);
});

test("a question comes with the diff so far, and can be rejected", async ({ page, rein }) => {
  const id = await parkRelease(rein);
  await page.goto(rein.url("/inbox"));
  await expect(page.locator(".diff .added")).toHaveText(["+// Add sums.", "+func Add(a, b int) int { return a + b }"]);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Reject" }).click();
  await expect.poll(() => rein.json("show", id)).toMatchObject({ status: "failed", cause: "rejected" });
});
