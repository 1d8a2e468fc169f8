import { expect, expectAccessible, test } from "./support";
import { start, until, writeFlow } from "./support/flows";

test("the token is asked for, leaves the address, and is kept with the theme for new tabs", async ({
  page,
  context,
  rein,
}) => {
  await page.goto(rein.origin);
  await expect(page.getByText("This page needs its token")).toBeVisible();
  await page.goto(`${rein.origin}/inbox?token=wrong`);
  await expect(page.getByText("This token is not the server's")).toBeVisible();
  await expect(page).toHaveURL(`${rein.origin}/inbox`);
  await expectAccessible(page);
  await page.getByLabel("Address or token").fill(rein.url("/"));
  await page.keyboard.press("Enter");
  await expect(page.getByText("Nothing is waiting for you")).toBeVisible();
  await page.getByRole("button", { name: "Dark theme" }).click();

  const other = await context.newPage();
  await other.goto(`${rein.origin}/runs/none`);
  await expect(other.getByRole("heading", { name: "Not found" })).toBeVisible();
  await expect(other.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("updates survive a restart of the server", async ({ page, rein }) => {
  writeFlow(rein, "quick", "steps: [{log: Hello.}]");
  await page.goto(rein.url("/runs"));
  await expect(page.getByText("No runs yet")).toBeVisible();
  await rein.stop();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  const missed = await start(rein, "quick");
  await rein.serve();
  await expect(page.getByText(missed)).toBeVisible();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
  await expect(page.getByText(await start(rein, "quick"))).toBeVisible();
});

test("a run's clock stands still while the server is away", async ({ page, rein }) => {
  writeFlow(rein, "slow", `steps: [{run: "${until("go")}"}]`);
  const ended = start(rein, "slow");
  await page.clock.install();
  await page.goto(rein.url("/runs"));
  await page.getByRole("link", { name: "slow", exact: true }).click();
  const head = page.locator(".run-name");
  await expect(head).toBeVisible();
  await page.clock.fastForward("01:00:00");
  await expect(head).toContainText("1 h 0 min");
  await rein.stop();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await page.clock.fastForward("01:00:00");
  await page.clock.runFor(2000);
  await expect(head).toContainText("1 h 0 min");
  await rein.serve();
  await expect(head).toContainText("2 h 0 min");
  rein.write({ go: "" });
  await ended;
});

test("what could not be read while the server was away is read when it is back", async ({ page, context, rein }) => {
  writeFlow(rein, "quick", "steps: [{id: say, ask: Say hello.}]");
  await page.goto(rein.url(`/runs/${await start(rein, "quick")}?step=say`));
  const other = await context.newPage();
  await other.goto(rein.url("/inbox"));
  await expect(other.getByText("Nothing is waiting for you")).toBeVisible();
  await expect(page.getByRole("tab", { name: "Prompt" })).toBeVisible();
  await rein.stop();
  await page.getByRole("tab", { name: "Prompt" }).click();
  await other.getByRole("link", { name: "Flows" }).click();
  for (const tab of [page, other]) await expect(tab.getByText("The server does not answer").first()).toBeVisible();
  await rein.serve();
  await expect.soft(page.getByRole("tabpanel", { name: "Prompt" })).toContainText("Say hello.");
  await expect(other.getByRole("link", { name: "quick" })).toBeVisible();
});

test("a new token can be given while a dialog is open, which keeps what was typed", async ({ page, rein }) => {
  await page.goto(rein.url("/flows"));
  await page.getByRole("button", { name: "New flow" }).click();
  await page.getByLabel("Name").fill("half-typed");
  await rein.stop();
  rein.env.REIN_TOKEN = "another-token-for-tests";
  await rein.serve();
  await page.getByLabel("Address or token").click();
  await page.keyboard.insertText(rein.url("/"));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByLabel("Name")).toHaveValue("half-typed");
  await page.keyboard.press("Escape");
  await expect(page.locator("dialog")).toHaveCount(0);
});
