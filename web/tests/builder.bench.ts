import type { Page } from "@playwright/test";
import { test } from "./builder.support";
import { expect } from "./support";

/** Stages of ten steps: one that fans out, eight in parallel, and their join. */
function stage(n: number): string {
  const workers = Array.from({ length: 8 }, (_, i) => `work${n}_${i}`);
  return [
    `  - {id: plan${n}, ask: Plan it.}`,
    ...workers.map((id) => `  - {id: ${id}, ask: "Do {{ plan${n}.text }}", needs: plan${n}}`),
    `  - {id: join${n}, join: [${workers.join(", ")}]}\n`,
  ].join("\n");
}

/** Resolves, in the page, to the time at which the first edge has been drawn. */
function edgeDrawn() {
  return new Promise<number>((resolve) => {
    const look = () =>
      document.querySelector(".react-flow__edge")
        ? setTimeout(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

/** Resolves, in the page, to the length of each frame from now until the mouse is released. */
function framesUntilRelease() {
  return new Promise<number[]>((resolve) => {
    const times: number[] = [];
    let request = 0;
    const note = (time: number) => (times.push(time), (request = requestAnimationFrame(note)));
    requestAnimationFrame(note);
    const finish = () => (cancelAnimationFrame(request), resolve(times.slice(1).map((time, i) => time - times[i]!)));
    addEventListener("pointerup", finish, { once: true, capture: true });
  });
}

function report(what: string, times: number[]) {
  const sorted = times.map(Math.round).sort((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(share * (sorted.length - 1))];
  console.log(`${what}: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, of ${sorted.length}`);
}

async function reopen(page: Page) {
  await page.reload({ waitUntil: "commit" });
  return page.evaluate(edgeDrawn);
}

test("opening a flow of 500 nodes, and dragging one", async ({ page, builder }) => {
  await builder.edit(`steps:\n${Array.from({ length: 50 }, (_, n) => stage(n)).join("")}`);
  const openings: number[] = [];
  while (openings.length < 7) openings.push(await reopen(page));
  report("loading the page, opening and laying out (the target is 2000 ms)", openings);

  await builder.node("plan0").hover();
  const { x, y } = (await builder.node("plan0").boundingBox())!;
  await page.mouse.down();
  const frames = page.evaluate(framesUntilRelease);
  await page.mouse.move(x + 250, y + 300, { steps: 120 });
  await page.mouse.up();
  report("a frame while dragging", await frames);
  await expect(page.getByText("Unsaved changes")).toBeVisible();
});
