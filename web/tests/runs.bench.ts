import type { Page } from "@playwright/test";
import { expect, test } from "./support";
import { writeFlow } from "./support/flows";

const stored = 10_000;

/** Resolves, in the page, to the time at which the list's rows have been drawn. */
function rowsDrawn() {
  return new Promise<number>((resolve) => {
    const look = () =>
      document.querySelector("tbody tr") ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

async function fromNavigation(page: Page) {
  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(page.getByText("Nothing is waiting for you")).toBeVisible();
  const drawn = page.evaluate(rowsDrawn);
  const clicked = await page.getByRole("link", { name: "Runs" }).evaluate((link: HTMLElement) => {
    const now = performance.now();
    link.click();
    return now;
  });
  return (await drawn) - clicked;
}

async function fromReload(page: Page) {
  await page.reload({ waitUntil: "commit" });
  return page.evaluate(rowsDrawn);
}

test("opening the list with 10,000 runs stored", async ({ page, rein }) => {
  test.setTimeout(900_000);
  writeFlow(rein, "tick", "steps: [{log: Tick.}]");
  const store = async (runs: number) => {
    for (let i = 0; i < runs; i++) await rein.post("/api/runs", { flow: "tick", provider: "fake" });
  };
  await Promise.all([store(stored / 2), store(stored / 2)]);
  await page.goto(rein.url("/runs"));
  await expect(page.getByText("10,000 of 10,000 done")).toBeVisible();

  for (const open of [fromNavigation, fromReload]) {
    const times: number[] = [];
    while (times.length < 11) times.push(Math.round(await open(page)));
    times.sort((a, b) => a - b);
    console.log(`${open.name}: median ${times[5]} ms, from ${times[0]} to ${times[10]} (the target is 200 ms)`);
  }
});
