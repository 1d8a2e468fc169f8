import { defaultClientConditions, defineConfig } from "vite";

// The bundle is committed, so its names stay the same from one build to the next.
export default defineConfig({
  // One of refractor's dependencies needs a document, unless it is told that it is in a worker.
  resolve: { conditions: ["worker", ...defaultClientConditions] },
  worker: {
    format: "es",
    rolldownOptions: { output: { entryFileNames: "later/colours.js", chunkFileNames: "later/[name].js" } },
  },
  build: {
    modulePreload: false,
    cssCodeSplit: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      output: { entryFileNames: "page.js", chunkFileNames: "later/[name].js", assetFileNames: "page[extname]" },
      checks: { moduleLevelDirective: false },
    },
  },
});
