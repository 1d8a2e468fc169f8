import { existsSync } from "node:fs";
import path from "node:path";
import { test } from "./builder.support";
import { expect, expectAccessible } from "./support";

test("a branching flow is built from nothing by mouse, saved, run and approved", async ({ page, rein, builder }) => {
  await page.goto(rein.url("/flows"));
  await builder.button("New flow").click();
  await page.getByLabel("Name").fill("demo");
  await builder.button("Create").click();
  await expect(page.getByText("Start with Spawn Agent")).toBeVisible();

  await builder.drop("Spawn Agent", 380, 80);
  await builder.drop("Condition", 380, 220);
  await builder.drop("Approve", 200, 360);
  await builder.drop("Log", 560, 360);
  await builder.drop("Run Script", 200, 500);
  await builder.field("Command").fill("echo Paged about {{ task }}");
  await builder.connect("agent", "condition");
  await builder.connect("condition", "approve", "true");
  await builder.connect("condition", "log", "false");
  await builder.connect("approve", "script");
  await builder.connect("approve", "agent", "send back");
  await builder.save();
  expect(builder.saved()).toBe(`steps:
  - id: agent
    ask: "{{ task }}"
  - id: condition
    condition: task contains "urgent"
  - id: approve
    approve: Go ahead?
    needs: [condition.true]
    on_redo: agent
  - id: log
    log: Reached this step.
    needs: [condition.false]
  - id: script
    run: echo Paged about {{ task }}
    needs: [approve]
`);
  expect(JSON.parse(builder.saved("layout.json"))).toMatchObject({ agent: { x: 260, y: 40 } });

  await builder.button("Run or rehearse").click();
  await page.getByRole("dialog").getByLabel("Task").fill("an urgent outage");
  await builder.button("Rehearse").click();
  await expect(page).toHaveURL(/\/runs\//);
  await builder.button("Approve").click();
  await expect(page.getByText("Paged about an urgent outage").first()).toBeVisible();
});

test("a flow is built from the keyboard, with injectors", async ({ builder }) => {
  await builder.edit("steps: []\n");
  for (const entry of ["Spawn Agent", "Fake Context"]) await builder.button(entry).press("Enter");
  await builder.field("Text").fill("first");
  await builder.button("Fake Context").press("Enter");
  await builder.field("Text").fill("second");
  await builder.node("agent").press("Enter");
  await builder.button("Complete Schema").press("Enter");
  await builder.node("agent").press("Enter");
  await builder.button("Send Message").press("Enter");
  await builder.field("Send back to").selectOption({ label: "agent" });
  await builder.save();
  expect(builder.saved()).toBe(`steps:
  - id: agent
    ask: "{{ task }}"
    seed:
      - role: user
        text: first
      - role: user
        text: second
    output:
      summary: text
  - id: message
    ask: Check your work.
    continues: agent
    on_redo: agent
`);
  expect(existsSync(path.join(builder.rein.dir, "flows/demo/layout.json"))).toBe(false);
});

const reviewed = `# Reviewed work
x-cheap: &cheap {model: low}
steps:
  # The first draft
  - role: worker
    <<: *cheap
    output: {size: number}

  - run: wc   # counts
  - id: check
    if: worker.size > 1 && steps["run-2"].text != "worker.text"
    ask: 'Read {{ worker.text }}, as worker.text says'
    on_redo: worker
    needs: [worker, run-2]
`;
const prompts = { "worker.md": "Do {{ task }}\n", "instructions.md": "Be brief.\n" };

test("renaming a step renames what refers to it, and nothing else", async ({ builder }) => {
  await builder.edit(reviewed, { ...prompts, "notes.md": "{{ worker.file }} worker.file" });
  await builder.node("worker").click();
  await builder.rename("first-draft");
  await builder.save();
  expect(builder.saved()).toBe(
    reviewed
      .replace("- role: worker", "- id: first-draft\n    role: worker")
      .replace("worker.size", 'steps["first-draft"].size')
      .replace("{{ worker.text", "{{ first-draft.text")
      .replace("[worker,", "[first-draft,"),
  );
  expect(builder.saved("notes.md")).toBe("{{ first-draft.file }} worker.file");
  expect((await builder.rein.cli("check", "demo")).code).toBe(0);
});

test("problems appear on their nodes, and undo and redo go through edits", async ({ page, builder }) => {
  await builder.edit(reviewed, prompts);
  await builder.node("run-2").click();
  await page.keyboard.press("Backspace");
  await expect(builder.node("check")).toHaveAccessibleName(/with problems/);
  await page.getByRole("list", { name: "Problems" }).getByRole("button").first().click();
  await expect(builder.field("Name")).toHaveValue("check");
  await expectAccessible(page);

  await page.keyboard.press("Control+z");
  await expect(builder.node("run-2")).toBeVisible();
  await expect(builder.node("check")).not.toHaveAccessibleName(/with problems/);
  await page.keyboard.press("Control+Shift+z");
  await page.getByRole("tab", { name: "Text" }).click();
  await expect(page.getByRole("region", { name: "flow.yaml" })).not.toContainText("# counts");
  await builder.button("Undo").click();
  await builder.save();
  expect(builder.saved()).toBe(reviewed);
});

test("pasted steps get names of their own, and refer to each other", async ({ page, builder }) => {
  const text = "steps:\n  - {id: a, run: date}\n  - {id: b, log: '{{ a.text }}'}\n";
  await builder.edit(text);
  await builder.node("a").click();
  for (const key of "acv") await page.keyboard.press(`Control+${key}`);
  await builder.save();
  expect(builder.saved()).toBe(`${text}  - {id: a2, run: date, needs: []}\n  - {id: b2, log: "{{ a2.text }}"}\n`);
});

test("a step that is known by its position keeps its name when one above it goes", async ({ page, builder }) => {
  await builder.edit(`steps:\n  - log: one\n  - run: date\n  - log: '{{ run-2.text }}'\n`);
  await builder.node("log-1").click();
  await page.keyboard.press("Delete");
  await builder.save();
  expect(builder.saved()).toBe(`steps:\n  - id: run-2\n    run: date\n  - log: '{{ run-2.text }}'\n`);
});

test("a seed is drawn by its role", async ({ page, rein, builder }) => {
  const script = '/spawn a "Go."\n/seed a system "Be brief."\n/seed a assistant "I will."\n';
  rein.write({ "flows/demo/demo.armaflow": script });
  await builder.open("demo");
  const pill = (text: string) => page.locator(".react-flow__node").filter({ hasText: text });
  await expect(pill("I will.")).toContainText("Fake Context");
  await expect(pill("Be brief.")).toContainText("Seed Context");
  await pill("Be brief.").click();
  await expect(builder.field("Text")).toHaveValue("Be brief.");
});

test("an ArmaFlow script is drawn from nothing, and runs", async ({ page, rein, builder }) => {
  rein.write({ "flows/demo/demo.armaflow": "# Mine\n/name demo\n" });
  await builder.open("demo");
  for (const entry of ["Parallel", "Spawn Agent"]) await builder.button(entry).click();
  await builder.field("Prompt").fill("Find faults");
  await builder.node("Parallel").click();
  await builder.button("Spawn Agent").click();
  await builder.field("Prompt").fill("Find risks");
  await builder.button("Join").click();
  await builder.button("Auto Format").click();
  await builder.connect("agent", "Join");
  await builder.node("agent").click();
  await builder.rename("faults");
  await builder.button("Complete Schema").click();
  await builder.save();
  await expect(page.getByRole("list", { name: "Problems" })).toBeHidden();
  expect(builder.saved("demo.armaflow")).toMatch(
    /^# Mine\n[^]*\/parallel\n *\/spawn faults "Find faults"\n *\/complete\n *\/field summary[^]*\/end\n\/join agent2 faults\n$/,
  );
  expect(builder.saved("demo.armaflow.json")).toContain('"_position"');
  expect(await rein.json("run", "demo", "--provider", "fake")).toMatchObject({ status: "ok" });
});

test("the forms write gates, promises, inputs, fields, choices and a failure's branch", async ({
  page,
  rein,
  builder,
}) => {
  await builder.edit("steps:\n  - {id: work, ask: Work., output: {size: text}}\n  - {id: gate, approve: Choose.}\n");
  await builder.button("Add input").click();
  await builder.rename("base");
  await builder.field("Default").fill("main");
  await builder.button("Add promise").click();
  await builder.field("Text").fill("under 20 lines");
  await builder.field("Provider").selectOption("fake");
  await builder.field("Budget").pressSequentially("1.50");

  await builder.node("Complete Schema").click();
  await builder.field("Type").selectOption("one of some words");
  await builder.node("work").click();
  await builder.field("Model").selectOption("high");
  await builder.field("Insert a value in Prompt").selectOption("inputs.base");
  await builder.button("read").click();
  await builder.button("Add gate").click();
  await builder.field("Command").fill("make test");
  await builder.node("gate").click();
  await builder.field("Choices").pressSequentially("here\nthere");
  await builder.button("Fail").click();
  await builder.button("Auto Format").click();
  await builder.connect("work", "fail", "failed");
  await builder.save();

  const saved = builder.saved();
  expect(saved).toMatch(/ask: "[^"]*\{\{ inputs.base \}\}/);
  expect(saved)
    .toContain(`output: {size: ["yes", "no"]}, model: high, tools: [read], gates: [{gate: command, command: make test}]}
  - {id: gate, approve: Choose., choices: [here, there]}
  - {id: fail, fail: The flow says no., needs: [gate.here, work.failed]}
inputs:
  base:
    default: main
promises:
  invariants: [under 20 lines]
provider: fake
max_cost: 1.50
`);
  expect((await rein.cli("check", "demo")).code).toBe(0);
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
});

test("edges are drawn by their kind, and the canvas pans and zooms with its minimap", async ({ page, builder }) => {
  await builder.edit(`steps:
  - {id: fix, ask: Fix it., seed: [{role: user, text: Be brief.}]}
  - {id: review, ask: Review it., on_redo: fix}
  - {id: lint, run: cat, needs: fix}
  - {id: both, join: [review, lint]}
`);
  const looks = new Set<string>();
  for (const kind of ["chain", "pipe", "join", "seed", "sendback"]) {
    const edge = page.locator(`.edge-${kind} .react-flow__edge-path`).first();
    await expect(edge).not.toHaveCSS("stroke", "none");
    looks.add(await edge.evaluate((path) => getComputedStyle(path).stroke));
  }
  expect(looks.size).toBe(5);
  await expect(page.locator(".edge-seed .react-flow__edge-path")).toHaveCSS("stroke-dasharray", "6px, 6px");
  await expect(page.locator(".react-flow__minimap-node")).toHaveCount(5);

  const box = async () => (await builder.node("fix").boundingBox())!;
  const dragAcross = async (selector: string, dx: number) => {
    const { x, y } = (await page.locator(selector).boundingBox())!;
    await page.mouse.move(x + 20, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + 20 + dx, y + 20, { steps: 2 });
    await page.mouse.up();
  };
  const fitted = await box();
  await dragAcross(".react-flow__pane", 100);
  await expect.poll(async () => (await box()).x).toBeCloseTo(fitted.x + 100, 0);
  await dragAcross(".react-flow__minimap", 40);
  await expect.poll(async () => (await box()).x).toBeLessThan(fitted.x);
  await builder.button("Zoom Out").click();
  await expect.poll(async () => (await box()).width).toBeLessThan(fitted.width);
  await builder.button("Fit View").click();
  await expect.poll(box).toEqual(fitted);
});
