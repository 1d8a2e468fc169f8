import { cpSync, readdirSync } from "node:fs";
import path from "node:path";
import { filesIn, test } from "./builder.support";
import { expect, expectAccessible, repository } from "./support";

const samples = path.join(repository, "internal/testkit/testdata/samples");

for (const source of [
  path.join(samples, "flow-folder"),
  path.join(samples, "armaflow"),
  path.join(repository, "library/flows"),
]) {
  test(`every flow in ${path.basename(source)} opens and saves unchanged`, async ({ rein, builder }) => {
    const flows = path.join(rein.dir, "flows");
    const names = readdirSync(source, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? entry.name : [],
    );
    const listedAs = (name: string) => name.replace(/^_/, "x-");
    for (const name of names) cpSync(path.join(source, name), path.join(flows, listedAs(name)), { recursive: true });
    const before = filesIn(flows);
    expect(names.length).toBeGreaterThan(2);
    for (const name of names) {
      await builder.open(listedAs(name));
      await builder.save();
    }
    expect(filesIn(flows)).toEqual(before);
  });
}

test("one field is one line, in flow.yaml and in a prompt", async ({ builder }) => {
  const text = "\uFEFF# Mine\r\nmine: kept\r\nsteps:\r\n- role: worker\r\n  timeout: 60   # seconds\r\n- {run: 'wc'}";
  await builder.edit(text, { "Worker.md": "One\r\nTwo\r\n" });
  await builder.node("worker").click();
  await builder.field("Timeout").fill("90");
  await builder.field("Worker.md").fill("One\n2\n");
  await builder.save();
  expect(builder.saved()).toBe(text.replace("60", "90"));
  expect(builder.saved("Worker.md")).toBe("One\r\n2\r\n");
});

test("one field is one line, in each file of an ArmaFlow", async ({ rein, builder }) => {
  const source = path.join(samples, "armaflow/pantry-count");
  const folder = path.join(rein.dir, "flows/pantry-count");
  cpSync(source, folder, { recursive: true });
  await builder.open("pantry-count");
  await builder.node("Log").first().press("Enter");
  await builder.field("Message").fill("Changed");
  await builder.save();
  for (const [name, bytes] of Object.entries(filesIn(source))) {
    const [before, after] = [bytes.toString().split("\n"), rein.read(`flows/pantry-count/${name}`).split("\n")];
    expect(after.filter((line, i) => line !== before[i])).toEqual([expect.stringContaining("Changed")]);
    expect(after).toHaveLength(before.length);
  }
});

test("a file that does not parse opens with its text and its problem, and cannot be saved", async ({
  page,
  builder,
}) => {
  await builder.edit("steps:\n  - log: one\n  - run: [unclosed\n");
  await expect(page.getByRole("region", { name: "flow.yaml" })).toContainText("[unclosed");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("flow.yaml:");
  await expect(builder.button("Save")).toBeHidden();
});

test("a built-in flow and a workflow.json become folders to edit, and a .flw is shown", async ({
  page,
  rein,
  builder,
}) => {
  rein.write({
    "flows/old.workflow.json": JSON.stringify({
      id: "old",
      nodes: [
        { id: "start", type: "start" },
        { id: "ask", type: "llm", action: { agentId: "writer", promptTemplate: "Say hello" } },
      ],
      edges: [{ from: "start", to: "ask" }],
    }),
    "flows/sketch.flw": JSON.stringify({
      nodes: [{ id: "odd-1", text: "Nonesuch", left: "0px", top: "0px" }],
      connections: [],
    }),
  });
  const { flows } = await rein.json<{ flows: { name: string; builtin: boolean }[] }>("list");
  const builtIn = flows.find(({ builtin }) => builtin)!.name;
  for (const [name, action, confirm] of [
    [builtIn, "Make a copy", "Copy"],
    ["old", "Convert to a flow folder", "Convert"],
  ] as const) {
    await builder.open(name);
    await expect(page.locator(".react-flow__node").first()).toBeVisible();
    await expect(builder.button("Save")).toBeHidden();
    await builder.button(action).click();
    await builder.button(confirm).click();
    await expect(builder.button("Save")).toBeVisible();
    expect((await rein.cli("check", `my-${name}`)).code).toBe(0);
  }
  await builder.open("old");
  await builder.node("ask").click();
  await expect(builder.field("Prompt")).toHaveValue("Say hello");
  await builder.open("sketch");
  await expect(page.locator(".react-flow__node")).toHaveAccessibleName(/with problems/);
});

test("the list marks a workflow with errors, and only those stand in the way", async ({ page, rein, builder }) => {
  const workflow = (node: object) => JSON.stringify({ id: "w", nodes: [{ id: "a", odd: 1, ...node }], odd: 1 });
  rein.write({
    "flows/tool.workflow.json": workflow({ type: "tool", action: { tool: "nonesuch" } }),
    "flows/bad.workflow.json": workflow({ type: "delay" }),
  });
  await page.goto(rein.url("/flows"));
  await expect(page.getByRole("row", { name: /^tool/ })).toContainText("Has errors");
  await expectAccessible(page);
  await builder.open("bad");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("nothing with odd");
  await builder.button("Convert to a flow folder").click();
  await builder.button("Convert").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([/delay node/]);
});

test("Ctrl+S saves a name that is still being typed", async ({ builder }) => {
  await builder.edit("steps: [{id: old, log: one}]\n");
  await builder.node("old").click();
  await builder.field("Name").fill("new");
  await builder.field("Name").press("Control+s");
  await expect.poll(() => builder.saved()).toBe("steps: [{id: new, log: one}]\n");
});

test("an approval keeps its hide_diff, and its form offers it", async ({ builder }) => {
  const text = "steps:\n  - {id: a, approve: One, hide_diff: true}\n  - {id: b, approve: Two}\n";
  await builder.edit(text);
  await builder.node("a").click();
  await expect(builder.field("Hide diff")).toBeChecked();
  await builder.field("Question").fill("First");
  await builder.node("b").click();
  await builder.field("Hide diff").check();
  await builder.save();
  expect(builder.saved()).toBe(text.replace("One", "First").replace("Two", "Two, hide_diff: true"));
});
