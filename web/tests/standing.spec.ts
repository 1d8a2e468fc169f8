import { expect, expectAccessible, test } from "./support";
import { start, writeFlow } from "./support/flows";

test("a job says what it may spend, and is run now, enabled and disabled", async ({ page, rein }) => {
  await page.goto(rein.url("/schedules"));
  await expect(page.getByText("There are no timed jobs yet")).toBeVisible();
  rein.write({ "rein.yaml": "provider: fake" });
  writeFlow(rein, "night", "cron: 30 2 1 1 *\nmax_cost: 2\nsteps: [{ask: '{{ task }}'}]");
  const job = page.getByRole("article", { name: "night" });
  const dialog = page.getByRole("dialog");
  await job.getByRole("button", { name: "Run now" }).click();
  await dialog.getByLabel("Task").fill("Sum up");
  await expect(dialog).toContainText("may spend up to $2.00, within the $20.00");
  await expectAccessible(page);
  await dialog.getByRole("button", { name: "Run" }).dblclick();
  await expect(job).toContainText(/Disabled.*Last run.*Done/);
  expect((await rein.json<{ runs: unknown[] }>("runs")).runs).toHaveLength(1);

  await job.getByRole("button", { name: "Enable" }).click();
  await dialog.getByLabel("Task").fill("Every night");
  await dialog.getByRole("button", { name: "Enable" }).click();
  await expect(job.getByRole("button", { name: "Disable" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(job).toContainText("if it is enabled");
});

test("a run that lacks trust shows the list, and a yes covers only what was shown", async ({ page, rein }) => {
  await rein.stop();
  delete rein.env.REIN_TRUST;
  await rein.serve();
  const asking = (name: string) => writeFlow(rein, "wide", `pass_env: [${name}]\nsteps: [{log: Hello.}]`);
  const list = page.getByRole("region", { name: "Trust", exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  asking("FIRST");
  await page.goto(rein.url("/trust"));
  await expect(list).toContainText("FIRST");
  asking("SECOND");
  await expect(page.getByText("The files have changed")).toBeVisible();
  await button("Trust this list").click();
  await expect(button("Trusted")).toBeFocused();

  await page.goto(rein.url("/runs"));
  await page.getByRole("button", { name: /run/i }).first().click();
  await button("Rehearse").click();
  await expect(list).toContainText(/pass_env.*SECOND.*flows\/wide\/flow.yaml/);
  await expectAccessible(page);
  await button("Trust this list").click();
  await expect(button("Trusted")).toBeVisible();
  await button("Rehearse").click();
  await expect(page).toHaveURL(/\/runs\/wide-/);
});

test.describe(() => {
  // Etc/GMT+12 is 26 hours behind Etc/GMT-14, and so never on the same day.
  test.use({ timezoneId: "Etc/GMT+12", viewport: { width: 390, height: 600 } });

  test("spend has the server's days and keeps its period, and a next page starts at its top", async ({
    page,
    rein,
  }) => {
    await rein.stop();
    rein.env.TZ = "Etc/GMT-14";
    await rein.serve();
    writeFlow(rein, "many", "steps: [{ask: Hello.}, {each: 1..45, approve: Fine}]");
    await start(rein, "many");
    await page.goto(rein.url("/spend?runs=fake"));
    await page.getByLabel("Period").selectOption("90");
    await expect(page.locator(".day-chart li")).toHaveCount(90);
    await expect(page.locator(".day-chart li").last()).toContainText("1 call");
    const labels = await page
      .locator(".day:visible")
      .evaluateAll((all) => all.map((label) => label.getBoundingClientRect().toJSON() as DOMRect));
    expect(labels.length).toBeGreaterThan(1);
    expect(labels.filter(({ left }, i) => left < (labels[i - 1]?.right ?? 0))).toEqual([]);

    await page.getByRole("link", { name: "Inbox" }).click();
    await page.getByRole("button", { name: "Next page" }).click();
    await expect(page.getByText("21–40 of 45")).toBeAttached();
    await expect(page.getByRole("article").first()).toBeInViewport();
    await page.getByRole("link", { name: "Spend" }).click();
    await expect(page.getByLabel("Period")).toHaveValue("90");
  });
});

test("a timed run that left a job out is not simply done", async ({ page, rein }) => {
  writeFlow(rein, "night", "cron: 30 2 1 1 *\nsteps: [{each: 0..1, run: 'exit {{ item }}', keep_going: true}]");
  await page.goto(rein.url("/schedules"));
  await page.getByRole("button", { name: "Run now" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("article", { name: "night" })).toContainText("Partly done1 of 2 jobs done");
});
