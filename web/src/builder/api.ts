import type { Answer, Schemas } from "../api/types";
import type { Values } from "./json";

/** The API takes any JSON for a document, and every format's is a map. */
export type Opened = Omit<Schemas["OpenedFlow"], "document"> & { document: Values | null };
export type Edit = Pick<Opened, "document" | "files" | "layout">;
export type Preview = Answer<"/api/flows/{flow}/preview", "post">;

export type Options = Answer<"/api/language">;
export type Language = Options["language"];
export type Section = Schemas["Section"];

/** One key of the flow language, from which its form field is made. The page sets a label where the name would not do. */
export type Key = NonNullable<Section["keys"]>[number] & { label?: string };

export const keysOf = (sections: Section[], name: string): Key[] =>
  sections.find((section) => section.name === name)?.keys ?? [];

export const formatNames: Record<string, string> = {
  folder: "Flow folder",
  armaflow: "ArmaFlow",
  workflow: "workflow.json",
  flw: ".flw",
  phases: "Phases",
};
