import type { Options } from "./api";
import { typedKey, type Draft, type DraftNode } from "./draft";
import type { FormContext } from "./form/context";
import { textOf, valuesOf, type Json } from "./json";
import type { Editor } from "./useEditor";

function providerName(value: Json | undefined): string {
  const { name, provider } = valuesOf(value);
  return typeof value === "string" ? value : textOf(name ?? provider);
}

function withTyped(draft: Draft, field: string, text?: string): Draft {
  const others = Object.entries(draft.typed ?? {}).filter(([key]) => key !== field);
  const entries = text === undefined ? others : [...others, [field, text] as const];
  return { ...draft, typed: entries.length > 0 ? Object.fromEntries(entries) : undefined };
}

/** What the form of a node, or of the flow, needs to know of the rest. */
export function formContextOf(editor: Editor, options: Options, flows: string[], node?: DraftNode): FormContext {
  const { draft, format, change } = editor;
  const values = node?.values ?? draft.header;
  return {
    options,
    flows,
    names: [...new Set(draft.nodes.filter((other) => other !== node && other.name).map(({ name }) => name))],
    references: format.editing?.references?.(draft, node) ?? [],
    provider: providerName(values.provider ?? draft.header.provider),
    media: textOf(values.media),
    nameAt(under, name) {
      const field = typedKey(node, under, under && name);
      return {
        typed: draft.typed?.[field],
        type: (text) => change((now) => withTyped(now, field, text), field),
        take: (text, set) =>
          editor.together(field, () => {
            set();
            change((now) => withTyped(now, field));
            if (under) change((now) => format.editing?.renameUses(now, node, under, name, text) ?? now);
          }),
      };
    },
  };
}
