import { defineConfig } from "vite";

// The bundle is committed, so its names stay the same from one build to the next.
export default defineConfig({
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
