import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "test-results", "eslint.config.js", "src/api/schema.ts"] },
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
  { files: ["src/**"], extends: [hooks.configs.flat.recommended] },
  {
    rules: {
      eqeqeq: "error",
      "no-restricted-syntax": [
        "error",
        { selector: "[name='dangerouslySetInnerHTML'], [name='innerHTML']", message: "Text stays text." },
      ],
    },
  },
);
