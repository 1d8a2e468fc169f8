import { loadavg } from "node:os";
import type { Page } from "@playwright/test";
import { expect, test } from "./support";
import { start, writeFlow } from "./support/flows";

/** Resolves, in the page, to the time at which something that fits a selector has been drawn. */
function drawn(selector: string) {
  return new Promise<number>((resolve) => {
    const look = () =>
      document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

/** Loads the whole page afresh each time. */
async function timeOpening(page: Page, what: string, address: string, selector: string) {
  const times: number[] = [];
  while (times.length < 7) {
    await page.goto("about:blank");
    await page.goto(address, { waitUntil: "commit" });
    times.push(Math.round(await page.evaluate(drawn, selector)));
  }
  const first = times[0];
  times.sort((a, b) => a - b);
  const load = loadavg()[0]?.toFixed(1);
  console.log(
    `${what}: median ${times[3]} ms, first ${first}, most ${times[6]}, at load ${load} (the target is 1,000 ms)`,
  );
}

/** Scrolls by 100 pixels a frame, from several places, and resolves to the time that each frame took. */
async function scroll(pane: Element) {
  const frames: number[] = [];
  for (const share of [0, 0.3, 0.6, 0.9]) {
    pane.scrollTop = share * pane.scrollHeight;
    for (let i = 0, last = performance.now(); i < 150; i++) {
      pane.scrollTop += 100;
      await new Promise(requestAnimationFrame);
      frames.push(-last + (last = performance.now()));
    }
  }
  return frames.map(Math.round).sort((a, b) => a - b);
}

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** The processor time of its thread, in microseconds. */
  tdur?: number;
}

/** The processor time of each task of the page's main thread, in order of size. Other programs' load counts for little in it. */
function tasksIn(trace: Buffer): number[] {
  const { traceEvents } = JSON.parse(trace.toString()) as { traceEvents: TraceEvent[] };
  const frame = traceEvents.find(({ name }) => name === "FireAnimationFrame");
  return traceEvents
    .filter(({ name, pid, tid }) => name === "RunTask" && pid === frame?.pid && tid === frame.tid)
    .map(({ tdur = 0 }) => tdur / 1000)
    .sort((a, b) => a - b);
}

test("a diff of 200 files and 20,000 lines", async ({ browser, page, rein }) => {
  test.setTimeout(300_000);
  const files = (operator: string) => {
    const line = (i: number) =>
      `export const value${i} = (a: number) => scale(a ${operator} ${i}, "unit"); // in cents\n`;
    const text = Array.from({ length: 50 }, (_, i) => line(i)).join("");
    return Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`src/part${i}.ts`, `// Part ${i}\n${text}`]));
  };
  writeFlow(rein, "wide", "worktree: true\nsteps: [{id: do, ask: Change it all., tools: [write]}]");
  rein.write({ ...files("-"), "../replies.yaml": JSON.stringify({ do: [{ say: "Done.", writes: files("+") }] }) });
  rein.commit();
  const id = await start(rein, "wide", "--replies", "../replies.yaml");
  await timeOpening(page, "the first file", rein.url(`/runs/${id}?view=changes`), ".diff-code");
  await expect(page.getByText("200 files +10,000 −10,000")).toBeVisible();
  await expect(page.locator(".diff-file")).toHaveCount(200);
  await page.getByRole("navigation", { name: "Changed files" }).getByRole("button").nth(150).click();
  for (const key of "jjk") await page.keyboard.press(key);
  const coloured = page.locator(".diff-file").nth(151).locator(".syntax-keyword").first();
  // Each try of an expectation that finds nothing takes a snapshot of the whole page, which here holds it for seconds.
  await coloured.waitFor();
  await expect(coloured).toBeInViewport();
  await expect(page.locator(".file-list button").nth(151)).toHaveAttribute("aria-current", "true");
  await browser.startTracing(page, {
    categories: ["devtools.timeline", "disabled-by-default-devtools.timeline"],
  });
  const frames = await page.locator(".diff-files").evaluate(scroll);
  const tasks = tasksIn(await browser.stopTracing());
  console.log(
    `frames in scrolling: median ${frames[300]} ms, 95th percentile ${frames[570]}, longest ${frames.at(-1)}`,
  );
  const total = Math.round(tasks.reduce((sum, task) => sum + task));
  const stalls = tasks.filter((task) => task > 50).length;
  console.log(
    `processor time in scrolling: ${total} ms, longest task ${tasks.at(-1)?.toFixed(0)} ms, ${stalls} over 50 ms (the target is none)`,
  );
});

test("a run with 10,000 tests", async ({ page, rein }) => {
  test.setTimeout(300_000);
  writeFlow(rein, "mend", "steps: [{id: do, ask: Mend it., tools: [write], gates: [tests]}]");
  rein.write({
    "rein.yaml": "test: sh suite.sh",
    "suite.sh": `test -e mended || not="not "; seq 10000 | sed "s/.*/\${not}ok & - case_&/"; echo 1..10000; test -e mended`,
    "../replies.yaml": "do: [{say: Done., writes: {mended: x}}]",
  });
  rein.commit();
  const id = await start(rein, "mend", "--replies", "../replies.yaml");
  await timeOpening(page, "the evidence", rein.url(`/runs/${id}`), ".evidence li");
  await expect(page.getByText("Passing: 10,000 tests")).toBeVisible();
});

test("a run with 3,000 jobs", async ({ page, rein }) => {
  test.setTimeout(300_000);
  writeFlow(rein, "many", "steps: [{each: 1..3000, log: Done., keep_going: true}]");
  await timeOpening(page, "the jobs", rein.url(`/runs/${await start(rein, "many")}`), ".job");
  await expect(page.getByText("3,000 of 3,000 jobs done")).toBeVisible();
});
