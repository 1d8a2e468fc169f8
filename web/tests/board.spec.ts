import { existsSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./support";

const work = "../home/.openclaw/workspace-shop/work";

const saved = (page: Page) => expect(page.locator(".lanes")).toHaveAttribute("aria-busy", "false");

test("a ticket is made, assigned and moved, by pointer and by keys, and its file follows", async ({ page, rein }) => {
  const ticket = (lane: string) =>
    page.getByRole("region", { name: lane }).getByRole("button", { name: "Add a basket" });
  const file = (lane: string) => `${work}/${lane}/0001-add-a-basket-b-now-b.md`;
  await page.goto(rein.url("/board"));
  await expect(page.getByText("There are no teams yet")).toBeVisible();
  await rein.cli("recipes", "scaffold-team", "development-team", "--team-id", "shop");
  await expect(page.getByText("shop has no tickets yet")).toBeVisible();

  await page.getByRole("button", { name: "New ticket" }).first().click();
  await page.getByLabel("Request").fill("Add a basket\n\n<b>now</b>");
  rein.write({ "../home/.openclaw/workspace-a-team/work/backlog/1-first.md": "" });
  await expect(page.locator("option", { hasText: "a-team" })).toBeAttached();
  await page.getByRole("button", { name: "Add to the backlog" }).click();
  await ticket("Backlog").click();
  await expect(page.getByRole("group", { name: "Text" })).toContainText("<b>now</b>");
  await expect(page.getByRole("group", { name: "Text" })).toBeFocused();
  await page.getByLabel("Owner").selectOption("lead");
  await expect.poll(() => rein.read(file("backlog"))).toContain("Owner: lead");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await ticket("Backlog").dragTo(page.getByRole("region", { name: "Testing" }));
  await expect(ticket("Testing")).toBeVisible();
  await saved(page);
  expect(rein.read(file("testing"))).toContain("Status: testing");
  expect(existsSync(path.join(rein.dir, file("backlog")))).toBe(false);

  await ticket("Testing").press("Shift+ArrowLeft");
  await expect(ticket("In progress")).toBeFocused();
  await saved(page);
  expect(rein.read(file("in-progress"))).toContain("Status: in-progress");

  await rein.cli("recipes", "complete", "--team-id", "shop", "--ticket", "1");
  await expect(ticket("Done")).toBeVisible();
  await expectAccessible(page);
});

test("a long lane comes a page at a time, and a ticket moved into it stays in sight", async ({ page, rein }) => {
  for (let n = 1; n <= 2000; n++) rein.write({ [`${work}/backlog/${n}-loaf.md`]: `# Bake loaf ${n}\n\nOwner: dev\n` });
  rein.write({ [`${work}/in-progress/2001-oven.md`]: "# Mend the oven\n" });
  const backlog = page.getByRole("region", { name: "Backlog" });
  await page.goto(rein.url("/board"));
  await expect(backlog.getByRole("listitem")).toHaveCount(50);
  await backlog.getByRole("button", { name: "Next page" }).click();
  await expect(backlog.getByRole("listitem").first()).toContainText("Bake loaf 51");

  await page.getByRole("button", { name: "Mend the oven" }).press("Shift+ArrowLeft");
  await expect(backlog.getByRole("button", { name: "Mend the oven" })).toBeFocused();
  await page.getByLabel("Find").fill("bake");
  await expect(backlog.getByRole("listitem").first()).toContainText("Bake loaf 1#1");
  await page.getByLabel("Find").fill("#2");
  await expect(backlog.getByRole("listitem")).toHaveText([/Bake loaf 2#2/]);
  await page.getByLabel("Find").fill("корзину");
  await expect(page.getByText("No ticket matches")).toBeVisible();
});

test("quick keys all count on a slow server, and move only their own ticket", async ({ page, rein }) => {
  rein.write({
    [`${work}/backlog/1-oven.md`]: `## ${"Очень длинное название ".repeat(40)}`,
    [`${work}/backlog/2-twin.md`]: "# First twin\n",
    [`${work}/testing/2-twin.md`]: "# Second twin\n",
  });
  const ticket = (lane: string, name: string) => page.getByRole("region", { name: lane }).getByRole("button", { name });
  let release = () => {};
  const slow = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/move", (route) => slow.then(() => route.continue()));
  await page.goto(rein.url("/board"));
  await ticket("Backlog", "Очень").focus();
  for (const key of ["Right", "Right", "Right", "Left"]) await page.keyboard.press(`Shift+Arrow${key}`);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Shift+ArrowRight");
  release();
  await saved(page);
  await expect(ticket("Done", "Second twin")).toBeFocused();
  expect(rein.read(`${work}/testing/1-oven.md`)).not.toContain("Completed");
  expect(rein.read(`${work}/done/2-twin.md`)).toContain("Second twin");
  expect(rein.read(`${work}/backlog/2-twin.md`)).toBe("# First twin\n");

  await page.setViewportSize({ width: 390, height: 700 });
  await ticket("Testing", "Очень").click();
  await expect(page.getByRole("group", { name: "Text" })).toContainText("Очень");
  for (const name of ["Close", "Start work"]) await expect(page.getByRole("button", { name })).toBeInViewport();
});
