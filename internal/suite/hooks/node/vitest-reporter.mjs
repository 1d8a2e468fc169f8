// Vitest loads a reporter through its own module runner. This hands it the one that the hook has loaded.
import { createRequire } from "node:module";

export default createRequire(import.meta.url)("./vitest.cjs").Reporter;
