import { existsSync } from "node:fs";
import path from "node:path";
import { expect, expectAccessible, test } from "./support";

const work = "../home/.openclaw/workspace-shop/work";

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
  expect(rein.read(file("testing"))).toContain("Status: testing");
  expect(existsSync(path.join(rein.dir, file("backlog")))).toBe(false);

  await ticket("Testing").press("Shift+ArrowLeft");
  await expect(ticket("In progress")).toBeFocused();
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
  await page.getByLabel("Find").fill("1999");
  await expect(backlog.getByRole("listitem")).toHaveText([/Bake loaf 1999/]);
});
