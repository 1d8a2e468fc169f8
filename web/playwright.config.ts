import { defineConfig } from "@playwright/test";
import { chromiumPath } from "./tests/support/programs";

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/support/build.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "benchmarks", testMatch: "*.bench.ts" },
  ],
  use: {
    viewport: { width: 1440, height: 900 },
    reducedMotion: "reduce",
    launchOptions: { executablePath: chromiumPath() },
  },
});
