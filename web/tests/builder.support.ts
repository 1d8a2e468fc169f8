import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Locator, Page } from "@playwright/test";
import { test as base, expect, type Rein } from "./support";

/** The builder, as a person works it. */
export class Builder {
  constructor(
    readonly page: Page,
    readonly rein: Rein,
  ) {}

  async open(name: string) {
    await this.page.goto(this.rein.url(`/flows/${name}`));
    await expect(this.page.getByRole("heading", { name, exact: true })).toBeVisible();
  }

  /** Writes a flow folder with this flow.yaml, and opens it. */
  async edit(text: string, others: Record<string, string> = {}) {
    const files = Object.entries({ "flow.yaml": text, ...others });
    this.rein.write(Object.fromEntries(files.map(([name, content]) => [`flows/demo/${name}`, content])));
    await this.open("demo");
  }

  saved = (file = "flow.yaml") => this.rein.read(`flows/demo/${file}`);
  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  status = () => this.page.locator(".toolbar").getByRole("status");
  field = (name: string) => this.page.getByRole("tabpanel").getByLabel(name, { exact: true });

  node(title: string) {
    const heading = this.page.locator("strong").getByText(title, { exact: true });
    return this.page.locator(".react-flow__node").filter({ has: heading });
  }

  async drop(entry: string, x: number, y: number) {
    await this.button(entry).dragTo(this.page.locator(".react-flow__pane"), { targetPosition: { x, y } });
  }

  async connect(from: string, to: string, port = "") {
    await this.drag(this.node(from).locator(`[data-handleid="out:${port}"]`), this.node(to));
  }

  private async drag(from: Locator, to: Locator) {
    const [start, end] = [(await from.boundingBox())!, (await to.boundingBox())!];
    await this.page.mouse.move(start.x + start.width / 2, start.y + start.height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(end.x + end.width / 2, end.y + end.height / 2, { steps: 3 });
    await this.page.mouse.up();
  }

  async rename(name: string) {
    await this.field("Name").fill(name);
    await this.field("Name").press("Enter");
  }

  async save() {
    const answer = this.page.waitForResponse((response) => response.request().method() === "PUT");
    await this.button("Save").click();
    expect((await answer).status()).toBe(200);
  }
}

export const test = base.extend<{ builder: Builder }>({
  builder: ({ page, rein }, use) => use(new Builder(page, rein)),
});

/** Every file under a folder, by its path there. */
export function filesIn(folder: string): Record<string, Buffer> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [path.relative(folder, file), readFileSync(file)]));
}
