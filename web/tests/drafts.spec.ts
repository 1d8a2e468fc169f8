import path from "node:path";
import { expect, test } from "./support";
import { start, writeFlow } from "./support/flows";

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

test("a new flow's form outlasts Escape, and a restart that gives a new token", async ({ page, context, rein }) => {
  await page.goto(rein.url("/flows"));
  await page.getByRole("button", { name: "New flow" }).click();
  await page.getByLabel("Name").fill("tidy");
  await page.getByLabel("Start from").selectOption("starter");
  await page.keyboard.press("Escape");
  await page.close();

  await rein.stop();
  delete rein.env.REIN_TOKEN;
  await rein.serve();
  const tab = await context.newPage();
  await tab.goto(rein.printed);
  const open = async () => {
    await tab.getByRole("link", { name: "Flows", exact: true }).first().click();
    await tab.getByRole("button", { name: "New flow" }).click();
  };
  await open();
  await expect(tab.getByLabel("Name")).toHaveValue("tidy");
  await expect(tab.getByLabel("Start from")).toHaveValue("starter");
  await tab.getByRole("button", { name: "Create" }).click();
  await expect(tab).toHaveURL(/flows\/tidy$/);
  await open();
  await expect(tab.getByLabel("Name")).toHaveValue("");
});

test("a resume's choices and a search outlast a reload, and a refusal leaves the focus", async ({ page, rein }) => {
  writeFlow(rein, "broken", "steps: [{run: 'false'}]");
  await page.goto(rein.url(`/runs/${await start(rein, "broken")}`));
  const resume = page.getByRole("button", { name: "Resume" });
  await resume.click();
  await page.getByLabel("Use the flow as it is now").check();
  await page.getByLabel("If finished work is gone").selectOption("keep_files");
  await page.reload();
  await resume.click();
  await expect(page.getByLabel("Use the flow as it is now")).toBeChecked();
  await expect(page.getByLabel("If finished work is gone")).toHaveValue("keep_files");
  await page.route("**/resume", (route) => setTimeout(() => void route.abort(), 200));
  await resume.last().press("Enter");
  await expect(page.getByRole("alert")).toContainText("does not answer");
  await expect(resume.last()).toBeFocused();

  await rein.cli("recipes", "scaffold-team", "development-team", "--team-id", "shop");
  for (const screen of ["/flows", "/board?team=shop"]) {
    await page.goto(rein.url(screen));
    await page.getByRole("searchbox").fill("café");
    await expect(page).toHaveURL(/find=/);
    await page.reload();
    await expect(page.getByRole("searchbox")).toHaveValue("café");
  }
});
