import { refractor, type Syntax } from "refractor/core";

type Loader = () => Promise<{ default: Syntax }>;

/** Each grammar is a file of its own, fetched when a diff first needs it. The words are files' endings or whole names. */
const grammars: [string, Loader][] = [
  ["sh bash zsh", () => import("refractor/bash")],
  ["c h", () => import("refractor/c")],
  ["cc cpp cxx hh hpp", () => import("refractor/cpp")],
  ["cs", () => import("refractor/csharp")],
  ["css scss", () => import("refractor/css")],
  ["dockerfile", () => import("refractor/docker")],
  ["go", () => import("refractor/go")],
  ["java", () => import("refractor/java")],
  ["js jsx mjs cjs", () => import("refractor/jsx")],
  ["json jsonc", () => import("refractor/json")],
  ["kt kts", () => import("refractor/kotlin")],
  ["makefile mk", () => import("refractor/makefile")],
  ["md markdown", () => import("refractor/markdown")],
  ["html htm xml svg vue", () => import("refractor/markup")],
  ["php", () => import("refractor/php")],
  ["py pyi", () => import("refractor/python")],
  ["rb gemfile rakefile", () => import("refractor/ruby")],
  ["rs", () => import("refractor/rust")],
  ["sql", () => import("refractor/sql")],
  ["swift", () => import("refractor/swift")],
  ["toml", () => import("refractor/toml")],
  ["tsx", () => import("refractor/tsx")],
  ["ts mts cts", () => import("refractor/typescript")],
  ["yaml yml", () => import("refractor/yaml")],
];

/** Gives the language of a file once its grammar is ready. Without one, the file is shown with no colours. */
export async function loadLanguage(path: string): Promise<string | undefined> {
  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const load = grammars.find(([endings]) => endings.split(" ").includes(ending))?.[1];
  const grammar = (await load?.().catch(() => undefined))?.default;
  if (grammar) refractor.register(grammar);
  return grammar?.displayName;
}
