import type { Key, Opened, Options } from "../src/builder/api";
import { listOf, valuesOf, type Json } from "../src/builder/json";
import { test } from "./builder.support";
import { expect } from "./support";

/** The keys that are edited as names, connections and pills, which other tests do. */
const drawn = ["steps", "id", "needs", "after", "join", "on_redo", "allow"];

/** Runs in the page: opens every part of the panel, adds to every empty list, and gives every control a value. */
async function fillPanel() {
  const done = new Set<Element>();
  const all = "summary, button, input, textarea, select";
  const skipped = ".connections, .code-field > select, .icon-only, .mono:is(input), .wrap, .chips > :first-child";
  const next = () =>
    [...document.querySelectorAll<HTMLElement>(`.inspector :is(${all})`)].find(
      (control) => !done.has(control) && !control.closest(skipped),
    );
  for (let control = next(); control; control = next()) {
    done.add(control);
    if (control instanceof HTMLSelectElement) {
      if (control.value === "") control.selectedIndex = 1;
      else continue;
      control.dispatchEvent(new Event("change", { bubbles: true }));
    } else if (control.matches("textarea, input:not([type=checkbox])")) {
      // React notices only a value that is set through the prototype.
      Reflect.set(Object.getPrototypeOf(control) as object, "value", "7", control);
      control.dispatchEvent(new Event("input", { bubbles: true }));
    } else if (!control.parentElement?.querySelector(":scope > .item") && control.textContent !== "Add gate") {
      const toggled = new Promise((resolve) => control.parentElement?.addEventListener("toggle", resolve));
      control.click();
      if (control.matches("summary")) await toggled.then(() => new Promise(requestAnimationFrame));
    }
    await Promise.resolve();
  }
}

test("the forms can set every key of the catalog", async ({ page, rein, builder }) => {
  const headers = { Authorization: `Bearer ${rein.env.REIN_TOKEN}` };
  const get = async <T>(route: string) => (await (await fetch(rein.origin + route, { headers })).json()) as T;
  rein.write({ "rein.yaml": "mcp: {docs: {command: cat}}\n" });
  const { language } = await get<Options>("/api/language");
  const steps = language.kinds.map(({ name, keys }) => {
    const naming = keys!.find((key) => key.names_kind)!;
    return { id: name, needs: [], [naming.name]: naming.shape ? [] : (naming.choices?.[0] ?? "x") };
  });
  const gates = language.gates.map(({ name }) => ({ gate: name }));
  const pills = { seed: [{ file: "a" }, { text: "b" }], output: { a: "text" } };
  const extra: Record<string, object> = { agent: pills, run: { output: pills.output, gates } };
  await builder.edit(JSON.stringify({ steps: steps.map((step) => ({ ...step, ...extra[step.id] })) }));
  await page.evaluate(fillPanel);
  for (const node of await page.locator(".react-flow__node").all()) {
    await node.dispatchEvent("click");
    await page.evaluate(fillPanel);
  }
  await builder.save();

  const missing: string[] = [];
  const look = (path: string, keys: Key[] | null | undefined, maps: Json[]) => {
    for (const { name, ignored, block, shape } of keys ?? []) {
      // A provider's `provider` is another spelling of its `name`, and a bare value stands for the first key.
      if (ignored || drawn.includes(name) || (path.endsWith("provider") && name === "provider")) continue;
      const values = maps.flatMap((map) => valuesOf(map)[name] ?? []);
      if (values.length === 0) missing.push(`${path}.${name}`);
      const items = shape === "map" ? values.flatMap((map) => Object.values(valuesOf(map))) : values;
      const inner = language.blocks.find((section) => section.name === block);
      if (inner) look(`${path}.${name}`, inner.keys, items as Json[]);
    }
  };
  const saved = (await get<Opened>("/api/flows/demo")).document!;
  const stepCalled = (id: string) => listOf(saved.steps).filter((step) => valuesOf(step).id === id);
  look("flow", language.flow.keys, [saved]);
  const common = language.common.keys!.filter(({ name }) => name !== "gates");
  for (const { name, keys } of language.kinds) look(name, [...keys!, ...common], stepCalled(name));
  for (const [i, { name, keys }] of language.gates.entries()) {
    look(name, keys, listOf(valuesOf(stepCalled("run")[0]).gates).slice(i, i + 1));
  }
  expect(missing).toEqual([]);
  // Each kind of step has an entry of its own, so none is drawn as an unknown one.
  await expect(page.locator(".react-flow__node[aria-label^='Step ']")).toHaveCount(0);
});
