import { Plus } from "lucide-react";
import { Button } from "../ui";
import { injections, origin, type DraftNode } from "./draft";
import { isPill, kinds, type Kind } from "./kinds";
import type { Editor } from "./useEditor";

const offers: [Kind, string][] = [
  ["schema", "Typed output"],
  ["seed", "Context file"],
  ["fake", "First message"],
  ["allow", "More folders"],
];

/** Leads from a step's panel to the settings that are drawn as pills. */
export function Injectors({ editor, node }: { editor: Editor; node: DraftNode }) {
  const { draft, format } = editor;
  const fits = (kind: Kind) =>
    typeof format.editing?.link({ key: "", kind, name: "", values: {}, position: origin }, "", node) === "object";
  const offered = isPill(node.kind) ? [] : offers.filter(([kind]) => fits(kind));
  if (offered.length === 0) return null;
  const typed = injections(draft)(node).some(({ kind }) => kind === "schema");
  return (
    <fieldset className="group">
      <legend>Injectors</legend>
      <div className="row wrap">
        {offered.map(([kind, label]) => (
          <Button
            key={kind}
            icon={kind === "schema" && typed ? kinds.schema.icon : Plus}
            title={`${kinds[kind].label}: ${format.palette[kind]}`}
            onClick={() => editor.add(kind)}
          >
            {label}
          </Button>
        ))}
      </div>
    </fieldset>
  );
}
