// A document holds whatever its author wrote, so nothing here assumes a shape.

export type Json = null | boolean | number | string | Json[] | Values;
export interface Values {
  [key: string]: Json | undefined;
}

export const isValues = (value: Json | undefined): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const valuesOf = (value: Json | undefined): Values => (isValues(value) ? value : {});

/** A single value stands for a list of one. */
export const listOf = (value: Json | undefined): Json[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];

export function textOf(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export const textsOf = (value: Json | undefined) => listOf(value).map(textOf);

export const isTrue = (value: Json | undefined) => /^(true|yes|on|1)$/i.test(textOf(value));

export const same = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b);

/** Sets keys in their places, and removes those that are set to undefined. */
export const merged = (values: Values, changes: Values): Values =>
  Object.fromEntries(Object.entries({ ...values, ...changes }).filter(([, value]) => value !== undefined));

export function mapTexts(value: Json | undefined, change: (text: string) => string): Json | undefined {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change) ?? null);
  if (!isValues(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, mapTexts(child, change)]));
}

export function unusedName(stem: string, taken: (name: string) => boolean): string {
  let name = stem;
  for (let n = 2; taken(name); n++) name = `${stem.replace(/\d+$/, "")}${n}`;
  return name;
}

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
