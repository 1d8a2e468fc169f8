import { expect, expectAccessible, test } from "./support";
import { start, writeFlow } from "./support/flows";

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
