import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { Rein } from "./rein";

export { expect, type Rein };
export { repository } from "./programs";

/** Every test gets its own server, and fails if a page throws, breaks the content policy or asks another host. */
export const test = base.extend<{ rein: Rein }>({
  rein: async ({ context }, use) => {
    const rein = new Rein();
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    context.on("request", (request) => new URL(request.url()).origin !== rein.origin && faults.push(request.url()));
    try {
      await rein.serve();
      await use(rein);
    } finally {
      await rein.remove();
    }
    expect(faults).toEqual([]);
  },
});

/** Expects axe to find nothing serious in what the page shows, in either theme. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    // Only colours differ between the themes.
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect(serious, `axe, in the ${colorScheme} theme`).toEqual([]);
  }
}
