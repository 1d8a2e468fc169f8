import { Builder, test } from "./builder.support";
import { expect, expectAccessible } from "./support";

const flow = `steps:
  - role: worker
  - run: echo one
  - {id: last, log: done}
`;
const prompt = "One\nTwo\nThree\nFour\n";

test("changes on disk are merged by structure, and Undo takes back only mine", async ({ page, rein, builder }) => {
  await builder.edit(flow, { "worker.md": prompt });
  await builder.node("run-2").click();
  await builder.field("Timeout").fill("9");
  await builder.node("last").click();
  await builder.button("Log").click();
  await builder.node("worker").click();
  await builder.field("worker.md").fill("1\nTwo\nThree\n4\n");
  const theirs = `# Theirs
steps:
  - role: worker
  - {id: log, log: theirs}
  - run: echo two
  - {id: last, log: done}
`;
  rein.write({ "flows/demo/flow.yaml": theirs, "flows/demo/worker.md": "One\n2\nThree\nFour\n" });
  await builder.save();
  expect(builder.saved()).toBe(
    `${theirs.replace("two\n", "two\n    timeout: 9\n")}  - {id: log2, log: Reached this step.}\n`,
  );
  expect(builder.saved("worker.md")).toBe("1\n2\nThree\n4\n");
  await expect(builder.status()).toHaveText("Saved");
  await expect(builder.node("run-3")).toContainText("echo two");

  while (await builder.button("Undo").isEnabled()) await builder.button("Undo").click();
  await builder.save();
  expect([builder.saved(), builder.saved("worker.md")]).toEqual([theirs, "One\n2\nThree\nFour\n"]);

  await builder.button("Run or rehearse").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  rein.write({ "flows/demo/flow.yaml": theirs.replace("echo two", "echo unseen") });
  await builder.button("Rehearse").click();
  await expect(page.getByRole("dialog")).toContainText("changed on disk");
  await page.keyboard.press("Escape");
  await expect(builder.node("run-3")).toContainText("echo unseen");
});

test("a clash shows both and keeps both, through a reload and a broken file", async ({ page, rein, builder }) => {
  await builder.edit(flow, { "worker.md": prompt });
  await builder.node("worker").click();
  await builder.field("worker.md").fill(prompt.replace("Two", "Mine"));
  await builder.node("run-2").click();
  await builder.field("Command").fill("echo mine");
  await builder.node("last").click();
  await builder.field("Message").fill("still wanted");

  rein.write({ "flows/demo/flow.yaml": "steps: [unclosed\n" });
  await page.reload();
  await expect(page.getByText("with your unsaved changes")).toBeVisible();
  const theirs = "steps:\n  - role: worker\n  - run: echo theirs\n";
  rein.write({ "flows/demo/worker.md": prompt.replace("Two", "Theirs"), "flows/demo/flow.yaml": theirs });
  await expect(builder.node("last")).toContainText("still wanted");
  await builder.button("Run or rehearse").click();
  const clash = (name: string) => page.getByRole("dialog").getByRole("group", { name });
  await expect(clash("run-2 › Command")).toContainText(/echo mine.*echo theirs/);
  await expectAccessible(page);
  expect(builder.saved()).toBe(theirs);

  await clash("run-2 › Command").getByLabel("On disk").check();
  await clash("last").getByLabel("Mine").check();
  await page.keyboard.press("Escape");
  await builder.button("Run or rehearse").click();
  await clash("worker.md").getByLabel("Both").check();
  await builder.button("Merge and save").click();
  await expect(builder.status()).toHaveText("Saved");
  expect(builder.saved()).toBe(`${theirs}  - id: last\n    log: still wanted\n`);
  expect(builder.saved("worker.md")).toBe("One\nTheirs\nMine\nThree\nFour\n");
  await builder.button("Undo").click();
  await expect(builder.node("run-2")).toContainText("echo mine");
  await builder.button("Redo").click();
  await page.reload();
  await page.getByText("1 version that you passed over").click();
  await expect(page.locator(".passed-over")).toContainText(/run-2 › Command \(mine\).*echo mine/);
  await builder.button("Discard run-2 › Command (mine)").click();
  await expect(page.locator(".passed-over")).toBeHidden();
});

test("two steps that are put before the same one are not merged into a way round either", async ({ rein, builder }) => {
  await builder.edit("steps:\n  - {id: a, run: date}\n  - {id: ship, run: cat}\n");
  await builder.node("a").click();
  await builder.button("Condition").click();
  await builder.field("If true").selectOption({ label: "ship" });
  await builder.node("ship").press("Enter");
  await builder.button("Disconnect a").click();
  rein.write({
    "flows/demo/flow.yaml": builder.saved().replace("  - {id: ship", "  - {id: b, log: x}\n  - {id: ship"),
  });
  await builder.button("Save").click();
  await builder.page.getByRole("group", { name: "ship › After" }).getByLabel("Mine", { exact: true }).check();
  await builder.button("Merge and save").click();
  await expect(builder.status()).toHaveText("Saved");
  expect(builder.saved()).toMatch(/id: b,[^]*\{id: ship, run: cat, needs: \[condition.true\]\}/);
});

test("edits outlast a reload, a restart, a lost answer and a second tab", async ({ page, context, rein, builder }) => {
  await builder.edit("steps: [{id: first, ask: Go.}]\n");
  await builder.button("Fake Context").click();
  await builder.field("Text").fill("loose words");
  await builder.node("first").click();
  await builder.field("Name").fill("a name");
  await page.getByRole("link", { name: "Flows" }).last().click();
  await expect(page.getByRole("row", { name: "demo" })).toContainText("Unsaved changes");
  await builder.open("demo");
  await builder.save();
  await expect(builder.status()).toHaveText("2 changes cannot be written yet");

  await rein.stop();
  await builder.node("first").click();
  await builder.field("Name").press("Escape");
  await expect(builder.field("Name")).toHaveValue("a name");
  await builder.field("Prompt").fill("Typed with no server.");
  await page.keyboard.press("Escape");
  await rein.serve();

  const other = new Builder(await context.newPage(), rein);
  await other.open("demo");
  await other.node("Fake Context").click();
  await other.field("Next").selectOption({ label: "first" });
  await other.node("first").click();
  await other.button("Go back to first").click();
  await expect(other.field("Name")).toHaveValue("first");
  await other.rename("named");
  await other.button("Sleep").click();
  await expect(builder.node("sleep")).toBeVisible();

  await page.route("**/api/flows/demo", (route) =>
    route.request().method() === "PUT" ? route.fetch().then(() => route.abort()) : route.continue(),
  );
  await builder.button("Save").dblclick();
  for (const tab of [builder, other]) await expect(tab.status()).toHaveText("Saved");
  expect(builder.saved()).toBe(
    "steps: [{id: named, ask: Typed with no server., seed: [{role: user, text: loose words}]}, {id: sleep, sleep: 10s}]\n",
  );
  await expect(other.page.locator(".react-flow__node")).toHaveCount(3);
});

test("Undo reaches a prompt that was saved and emptied, and typing outlasts a slow save", async ({ page, builder }) => {
  await builder.edit("steps: [{id: a, ask: Go.}]\n");
  await builder.node("a").click();
  await builder.field("Prompt").fill("A long prompt");
  await page.route("**/api/flows/demo", async (route) => {
    await builder.field("Prompt").pressSequentially("!");
    await route.continue();
  });
  await page.keyboard.press("Control+s");
  await expect.poll(() => builder.saved()).toBe("steps: [{id: a, ask: A long prompt}]\n");
  await expect(builder.status()).toHaveText("Unsaved changes");
  await builder.field("Prompt").fill("");
  for (const [button, text] of [
    ["Undo", "A long prompt!"],
    ["Undo", "A long prompt"],
    ["Undo", "Go."],
    ["Discard changes", "A long prompt"],
    ["Undo", "Go."],
  ] as const) {
    await builder.button(button).click();
    await expect(builder.field("Prompt")).toHaveValue(text);
  }
});
