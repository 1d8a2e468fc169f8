import { FilePlus } from "lucide-react";
import { Button, TextArea } from "../ui";
import { unusedFile } from "./clipboard";
import { withNode, type DraftNode } from "./draft";
import { titleOf } from "./kinds";
import { runOf } from "./session/history";
import type { Editor } from "./useEditor";

/** A prompt file of a node or of the flow. A node that shares one with others can get its own. */
export function PromptFile({ editor, node, name }: { editor: Editor; node?: DraftNode; name: string }) {
  const { draft, format, change } = editor;
  const text = draft.files[name];
  const sharers = draft.nodes.filter((other) => node && other !== node && format.promptFiles?.(other).includes(name));
  const set = (next: string) => change({ ...draft, files: { ...draft.files, [name]: next } }, runOf(name, text, next));
  const own = sharers.length > 0 ? unusedFile(format, name, draft) : undefined;
  const split = () => {
    const values = node && own && format.editing?.withFile?.(node, own);
    if (values)
      change({ ...withNode(draft, node.key, () => ({ values })), files: { ...draft.files, [own]: text ?? "" } });
  };
  const whose =
    name.toLowerCase() === "instructions.md" ? "Every agent is given this file." : "A file in the flow's folder.";
  const hint = own ? `It is also the prompt of ${sharers.map(titleOf).join(", ")}.` : whose;
  return (
    <>
      {text !== undefined && <TextArea label={name} hint={hint} className="tall" value={text} onChange={set} />}
      {format.editing && (own || text === undefined) && (
        <Button
          icon={FilePlus}
          title={own ? "A file for this node alone." : hint}
          onClick={own ? split : () => set("")}
        >
          Create {own ?? name}
        </Button>
      )}
    </>
  );
}
