// The shapes of the flow routes. See docs/api.md.
import type { XYPosition } from "@xyflow/react";
import type { Problem } from "../api/types";
import type { Values } from "./json";

export interface Edit {
  document: Values | null;
  files: Record<string, string> | null;
  layout: Record<string, XYPosition> | null;
}

export interface Preview {
  texts: { name: string; text: string }[];
  problems: Problem[];
}

export interface Opened extends Edit, Preview {
  name: string;
  format: string;
  builtin: boolean;
  editable: boolean;
  digests: Record<string, string> | null;
}

/** One key of the flow language, from which its form field is made. */
export interface Key {
  name: string;
  type: string;
  description: string;
  default?: string;
  choices?: string[];
  block?: string;
  shape?: "list" | "map";
  names_kind?: boolean;
  required?: boolean;
  ignored?: boolean;
  /** Set by the page, where the key's name would not do. */
  label?: string;
}

export interface Section {
  name: string;
  description: string;
  keys: Key[] | null;
}

export interface Language {
  flow: Section;
  common: Section;
  kinds: Section[];
  gates: Section[];
  blocks: Section[];
}

export interface Options {
  language: Language;
  providers: string[];
  models: Record<string, string[]>;
  drivers: Record<string, string[]>;
  mcp: string[];
  tools: string[];
}

export const keysOf = (sections: Section[], name: string): Key[] =>
  sections.find((section) => section.name === name)?.keys ?? [];

export const formatNames: Record<string, string> = {
  folder: "Flow folder",
  armaflow: "ArmaFlow",
  workflow: "workflow.json",
  flw: ".flw",
};
