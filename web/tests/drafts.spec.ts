import path from "node:path";
import { expect, test } from "./support";

test("typed text outlasts Escape, a reload and a restart, stays in its project, and is sent once", async ({
  page,
  context,
  rein,
}) => {
  await rein.cli("recipes", "scaffold-team", "development-team", "--team-id", "shop");
  const open = (tab = page) => tab.getByRole("button", { name: "New ticket" }).first().click();
  const request = page.getByLabel("Request");
  await page.goto(rein.url("/board"));
  await open();
  await request.fill("Add a basket");
  await page.keyboard.press("Escape");
  await page.reload();
  await open();
  await expect(request).toHaveValue("Add a basket");

  rein.write({ "other/README.md": "" });
  await rein.stop();
  await rein.serve(path.join(rein.dir, "other"));
  await expect(request).toBeHidden();
  await open();
  await expect(request).toHaveValue("");
  await request.fill("Never mind");
  await page.getByRole("button", { name: "Discard" }).click();
  await open();
  await expect(request).toHaveValue("");
  await rein.stop();
  await rein.serve();
  await expect(request).toBeHidden();

  const other = await context.newPage();
  await other.goto(rein.url("/board"));
  await open(other);
  await other.getByLabel("Request").fill("Add a big basket");
  await open();
  await expect(request).toHaveValue("Add a big basket");

  // A refusal comes back at once, so that the button is ready again before the second click.
  let sent = 0;
  await page.route("**/tickets", (route) => (++sent === 1 ? route.abort() : route.continue()));
  const add = page.getByRole("button", { name: "Add to the backlog" });
  await add.click();
  await expect(page.getByRole("alert")).toContainText("does not answer");
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expect(request).toHaveValue("Add a big basket");
  expect(sent).toBe(1);
  await add.dblclick();
  await expect(page.getByRole("region", { name: "Backlog" }).getByRole("listitem")).toHaveCount(1);
  await expect(other.getByLabel("Request")).toHaveValue("");
  expect(sent).toBe(2);
});
