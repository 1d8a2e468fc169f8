import { test } from "./builder.support";
import { expect } from "./support";

test("deleting, pasting, clearing and renaming leave the rest as it was meant", async ({ page, builder }) => {
  await builder.edit(
    `inputs: {base: main}
steps:
  - {role: worker, output: {size: number}}
  - {id: big, condition: worker.size > 1 && inputs.base != "worker.size"}
  - {id: ask, approve: Sure, needs: big.true}
  - {id: ship, run: "echo {{ worker.size }} {{ inputs.base }}"}
`,
    { "worker.md": "From {{ inputs.base }}\n" },
  );
  await builder.rename("branch");
  await builder.node("Complete Schema").click();
  await builder.rename("lines");
  await builder.node("ask").click();
  await page.keyboard.press("Delete");
  await expect(page.getByText("ship no longer waits for ask.")).toBeVisible();

  await builder.node("ship").click();
  await page.getByText("More settings").click();
  await builder.field("Tool").fill("x");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("both Command and Tool");
  await builder.field("Tool").fill("");

  await builder.node("worker").click();
  for (const key of "cv") await page.keyboard.press(`Control+${key}`);
  await expect(builder.node("worker2")).toBeInViewport({ ratio: 1 });
  await expect(builder.node("worker2")).toContainText("starts at once");
  await page.keyboard.press("Escape");
  await builder.node("worker2").click();
  await builder.field("worker2.md").fill("The copy's own");
  await builder.field("Role").fill("");
  await builder.save();
  expect(builder.saved()).toBe(`inputs: {branch: main}
steps:
  - {role: worker, output: {lines: number}}
  - {id: big, condition: worker.lines > 1 && inputs.branch != "worker.size"}
  - {id: ship, run: "echo {{ worker.lines }} {{ inputs.branch }}", needs: [big.true]}
  - {id: worker2, output: {lines: number}, prompt: worker2.md, needs: []}
`);
  expect([builder.saved("worker.md"), builder.saved("worker2.md")]).toEqual([
    "From {{ inputs.branch }}\n",
    "The copy's own",
  ]);
  expect((await builder.rein.cli("check", "demo")).code).toBe(0);
});

test("an ArmaFlow's pills add to their agent in order, and merge with its script", async ({ page, rein, builder }) => {
  const script = '/chain a "Go"\n  /complete\n    /field grade string required\n# Mine\n/log "$a.grade"\n';
  rein.write({ "flows/demo/demo.armaflow": script });
  await builder.open("demo");
  await builder.button("Allow Paths").click();
  await builder.field("Folders").fill("/nowhere");
  await expect(builder.node("Allow Paths")).toHaveAccessibleName(/with problems/);
  await builder.node("a").click();
  await builder.field("Name").nth(1).fill("mark");
  await builder.button("Typed output").click();
  for (const text of ["first", "second"]) {
    await builder.button("Fake Context").click();
    await builder.field("Text").fill(text);
  }
  await builder.button("Allow Paths").click();
  await builder.field("Folders").fill("docs");
  rein.write({ "flows/demo/demo.armaflow": `/log "theirs"\n${script}` });
  await builder.save();
  const saved = builder.saved("demo.armaflow");
  expect(saved).toMatch(/"first"\n[^]*"second"\n/);
  expect(saved).toMatch(
    /\/log "theirs"\n[^]*--allow "?docs[^]*\/field mark [^]*\/field summary [^]*# Mine\n.*\$a\.mark/,
  );
  expect(saved).not.toContain("nowhere");
  await expect(builder.status()).toHaveText("1 change cannot be written yet");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("leads to no agent");
});

test("a small window is readable, and the keyboard goes where the work is", async ({ page, builder }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await builder.edit(`steps:\n${Array.from({ length: 10 }, (_, i) => `  - {id: s${i}, ask: Go.}\n`).join("")}`);
  await expect(builder.node("s0")).toBeInViewport({ ratio: 1 });
  expect((await builder.node("s0").boundingBox())!.width).toBeGreaterThan(190);
  const [map, pane] = [page.locator(".react-flow__minimap"), page.locator(".react-flow__pane")];
  expect((await map.boundingBox())!.x).toBeLessThan((await pane.boundingBox())!.x);

  await builder.node("s0").press("Enter");
  for (const key of ["a", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(builder.node("join")).toBeFocused();
  await expect(builder.node("join").locator(".box")).toHaveCSS("outline-style", "dashed");
  await page.keyboard.press("e");
  await expect(builder.field("Name")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(builder.node("join")).toBeFocused();
  await page.keyboard.press("Delete");

  await builder.node("s0").press("Enter");
  await expect(builder.node("s0").locator(".box")).toHaveCSS("outline-style", "dashed");
  await builder.button("read").press("Backspace");
  await expect(builder.node("s0").locator(".box")).toHaveCSS("outline-style", "none");
  await builder.field("If failed").press("ArrowDown");
  await expect(builder.status()).toHaveText("Saved");
});
