import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./support";
import { parkRelease, start, until, writeFlow } from "./support/flows";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
const node = (page: Page, id: string, state: string) => page.getByRole("link").filter({ hasText: `${id}: ${state}` });
const status = (page: Page) => page.getByRole("main").locator("header").getByRole("status");

async function openTab(page: Page, name: string) {
  await page.getByRole("tab", { name }).click();
  return page.getByRole("tabpanel", { name });
}

test("failed jobs are named, and are tried again alone or together", async ({ page, rein }) => {
  const command = "seq 300; echo no {{ item }}; test {{ item }} = wall || test -e {{ item }}";
  writeFlow(rein, "night", `steps: [{each: '["roof", "door", "wall"]', keep_going: true, run: "${command}"}]`);
  await rein.json("run", "night");
  await page.goto(rein.url("/"));
  await page.getByLabel("Status").selectOption({ label: "Any failure" });
  await expect(page.getByRole("row").filter({ hasText: "1 of 3 jobs done, 2 failed" })).toContainText("Partly done");
  await link(page, "night").click();
  const door = page.getByRole("listitem", { name: "door" });
  await expect(door.getByRole("log")).toContainText(/no door$/);
  expect(
    await door.getByRole("log").evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight),
  ).toBeLessThan(2);
  rein.write({ roof: "", door: "" });
  await door.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("dialog")).toContainText("No file is put back");
  await page.getByRole("dialog").getByRole("button", { name: "Try again" }).click();
  await expect(page.getByText("2 of 3 jobs done, 1 failed")).toBeVisible();
  await expect(door.and(page.locator(":focus, :has(:focus)"))).toBeVisible();
  await button(page, "Retry failed jobs").click();
  await button(page, "Retry").click();
  await expect(page.getByText("3 of 3 jobs done")).toBeVisible();
  await expect(status(page)).toHaveText("Done");
  await expect(page.getByRole("group", { name: "Actions" })).toBeFocused();
});

test("a run started on the page streams its output, and shows in a terminal", async ({ page, rein }) => {
  writeFlow(
    rein,
    "greet",
    `
inputs: {who: {description: Whom to greet}}
steps:
  - id: talk
    run: echo hello {{ inputs.who }}; ${until("more")}; echo and more; ${until("end")}
  - {id: sum, ask: "Sum up {{ task }}"}`,
  );
  await page.goto(rein.url("/"));
  await expect(page.getByText("No runs yet")).toBeVisible();
  await button(page, "Start a run").click();
  await page.getByRole("dialog").getByLabel("Task").fill("the greeting");
  await page.getByLabel("who").fill("Zoë");
  await page.getByLabel("Cap in dollars").fill("3");
  await page.reload();
  await button(page, "Start a run").click();
  await expectAccessible(page);
  await button(page, "Rehearse").click();

  await expect(page.getByRole("log")).toHaveText("hello Zoë");
  await openTab(page, "Graph");
  await node(page, "talk", "Running").click();
  rein.write({ more: "" });
  await expect(page.getByRole("region", { name: "Step", exact: true }).getByRole("log")).toHaveText(
    "hello Zoë and more",
  );
  rein.write({ end: "" });
  await expect(status(page)).toHaveText("Done");
  await expect(page.getByText("of $3.00")).toBeVisible();
  expect(await rein.json("runs")).toMatchObject({
    runs: [{ id: new URL(page.url()).pathname.split("/")[2], fake: true, status: "ok" }],
  });
});

test("a run's page shows the graph, and all about each pass", async ({ page, rein }) => {
  await page.goto(rein.url(`/runs/${await parkRelease(rein)}?view=graph`));
  await expect(node(page, "where", "Waiting")).toBeVisible();
  await expect(node(page, "notes", "Done")).toContainText("3/3");
  await expect(page.locator(".edge-sendback")).toHaveCount(1);
  await expectAccessible(page);

  await node(page, "fix", "Done").press("Enter");
  await expect(node(page, "fix", "Done")).toContainText("2 rounds");
  await expect(page.getByRole("heading", { name: "Fixed" })).toBeVisible();
  await expect(await openTab(page, "Prompt")).toContainText("It needs a comment.");
  await expect(await openTab(page, "Gates")).toContainText("Passed");
  await expect(await openTab(page, "Grant")).toContainText("May change");
  await expect(await openTab(page, "Cost")).toContainText("40,000 in, 2,000 out");
  const diff = await openTab(page, "Diff");
  await expect(diff.locator(".added")).toHaveText("+// Add sums.");
  await page.getByLabel("Pass", { exact: true }).selectOption({ index: 0 });
  await expect(diff.locator(".removed")).toContainText("a - b");

  await node(page, "checks", "Done").click();
  await link(page, "checks/unit").click();
  await expect(node(page, "lint", "Done")).toBeVisible();
  await expect(page.getByText("42 tests pass")).toBeVisible();
  await expect(await openTab(page, "Steps")).toContainText("notes[2]");
  await (await openTab(page, "Timeline")).getByRole("row", { name: /Sent back/ }).click();
  await expect(page.getByRole("tabpanel", { name: "Answer" })).toContainText("VERDICT: redo");
  await expectAccessible(page);

  await link(page, "Back to the outcome").click();
  await button(page, "live").click();
  await openTab(page, "Graph");
  await expect(node(page, "ship", "Done")).toBeVisible();
  await expect(node(page, "stage", "Not reached")).toBeVisible();
});

test("a run is resumed with a higher cap, signalled, redone and cancelled", async ({ page, rein }) => {
  writeFlow(
    rein,
    "deploy",
    `
steps:
  - {id: think, ask: Think.}
  - {id: built, wait: built}
  - id: note
    run: echo {{ built.text }} >> ../notes; test ! -e ../hold || ${until("never")}`,
  );
  await page.goto(rein.url(`/runs/${await start(rein, "deploy", "--max-cost", "0.000001")}`));
  await expect(status(page)).toHaveText("Over budget");
  const confirm = (name: string) => page.getByRole("dialog").getByRole("button", { name }).click();

  await button(page, "Resume").click();
  await page.getByLabel("New cap").fill("0.000001");
  await confirm("Resume");
  await expect(page.locator("input:invalid")).toHaveCount(1);
  await page.getByLabel("New cap").fill("5");
  await confirm("Resume");
  await expect(page.getByText("waits for the signal built")).toBeVisible();
  await button(page, "Signal").click();
  await page.getByLabel("Data").fill("v7");
  await confirm("Send");
  await expect(status(page)).toHaveText("Done");

  rein.write({ "../hold": "" });
  await openTab(page, "Graph");
  await node(page, "note", "Done").click();
  await button(page, "Redo from here").click();
  await confirm("Redo");
  await expect.poll(() => rein.read("../notes")).toBe("v7\nv7\n");
  await button(page, "Cancel").click();
  await confirm("Cancel the run");
  await expect(status(page)).toHaveText("Cancelled");
});

test("a limit of calls asks for no dollars, and a failed step can be done by hand", async ({ page, rein }) => {
  const flow = (calls: number) => `max_calls: ${calls}\nsteps: [{ask: One.}, {ask: Two.}, {id: ship, run: "false"}]`;
  writeFlow(rein, "few", flow(1));
  await page.goto(rein.url(`/runs/${await start(rein, "few")}`));
  await button(page, "Resume").click();
  await expect(page.getByRole("dialog")).toContainText("A higher cap does not lift this limit");
  writeFlow(rein, "few", flow(2));
  await page.getByLabel("New cap").press("Enter");
  await expect(status(page)).toHaveText("Failed");

  await link(page, "ship").click();
  await button(page, "Done by hand").click();
  await button(page, "Go on").click();
  await expect(status(page)).toHaveText("Done");
});

test("the list filters and pages, and the spend is charted", async ({ page, rein }) => {
  writeFlow(rein, "good", "steps: [{ask: Hello.}]");
  writeFlow(rein, "bad", "steps: [{fail: No good.}]");
  await start(rein, "bad");
  for (let i = 0; i < 50; i++) await rein.post("/api/runs", { flow: "good", provider: "fake" });
  await page.goto(rein.url("/runs"));
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveCount(50);
  await button(page, "Next page").click();
  await expect(rows).toHaveText([/Failed.*bad/]);
  await expectAccessible(page);
  await page.getByLabel("Flow").selectOption("good");
  await expect(rows).toHaveCount(50);
  await page.getByLabel("Status").selectOption("Failed");
  await page.reload();
  await expect(page.getByText("No run matches")).toBeVisible();

  await link(page, "Spend").click();
  await button(page, "See what rehearsals would have cost").click();
  await expect(page.getByRole("region", { name: "By flow" }).getByRole("listitem")).toHaveText([
    /good50 calls~\$0\.\d+/,
  ]);
  await expect(page.getByRole("region", { name: "By model" })).toContainText("50 calls");
  await expect(page.getByRole("region", { name: "By day" })).toContainText(/\$.*calls/);
  await expectAccessible(page);
});

test("HTML in what a model says stays text, and nothing is fetched for it", async ({ page, rein }) => {
  const html = `<img src="/fetched.png" onerror="document.title='ran'"> <script>document.title='ran'</script>`;
  const say = `**bold** ${html}\n\n${html}\n\n![picture](${rein.origin}/fetched.png) [click](javascript:document.title='ran')`;
  writeFlow(rein, "echo", "steps: [{id: say, ask: Speak.}]");
  rein.write({ "replies.yaml": JSON.stringify({ say: [{ say }] }) });
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(rein.url(`/runs/${await start(rein, "echo", "--replies", "replies.yaml")}?step=say`));

  const answer = page.getByRole("tabpanel", { name: "Answer" });
  await expect(answer.locator("strong")).toHaveText("bold");
  await expect(answer).toContainText(html);
  await expect(answer.locator("img, script")).toHaveCount(0);
  await expect(answer.getByRole("link")).toHaveText(["picture"]);
  expect(asked.filter((address) => address.includes("fetched"))).toEqual([]);
});
