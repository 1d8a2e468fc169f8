import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { Button } from "../ui";
import type { Options } from "./api";
import { Connections, LinkSettings } from "./Connections";
import { linkId, withNode, type DraftNode } from "./draft";
import { formContext } from "./form/context";
import { Fields } from "./form/Fields";
import { NameField } from "./form/NameField";
import { formContextOf } from "./formContextOf";
import { Injectors } from "./Injectors";
import type { Values } from "./json";
import { kinds } from "./kinds";
import { ProblemText } from "./Problems";
import { PromptFile } from "./PromptFile";
import { runOf } from "./session/history";
import type { Editor } from "./useEditor";

interface InspectorProps {
  editor: Editor;
  options: Options;
  flows: string[];
  problems: Map<string, Problem[]>;
}

/** The properties of what is selected, or else of the flow. */
export function Inspector(props: InspectorProps) {
  const { editor } = props;
  const { draft, selection, selected, only } = editor;
  const links = draft.links.filter((link) => selection.has(linkId(link)));
  const count = selected.length || links.length;
  return (
    <fieldset className="inspector stack" disabled={!editor.format.editing} key={only?.key}>
      {only || count === 0 ? (
        <Properties {...props} node={only} />
      ) : (
        <>
          <Heading editor={editor}>
            {selected.length > 0 ? `${count} nodes` : count === 1 ? "Connection" : `${count} connections`}
          </Heading>
          {count === 1 && <LinkSettings editor={editor} link={links[0]!} />}
        </>
      )}
    </fieldset>
  );
}

function Heading({ editor, children }: { editor: Editor; children: ReactNode }) {
  return (
    <div className="row">
      <h2 className="grow row">{children}</h2>
      {editor.format.editing && (
        <Button variant="quiet" icon={Trash2} label="Delete" onClick={() => editor.remove(editor.selection)} />
      )}
    </div>
  );
}

function Properties({ editor, options, flows, problems, node }: InspectorProps & { node?: DraftNode }) {
  const { draft, format } = editor;
  const { about, main, more } = format.form(node);
  const values = node?.values ?? draft.header;
  const withValues = (next: Values) => {
    if (!node) return { ...draft, header: next };
    return format.editing?.setValues?.(draft, node, next) ?? withNode(draft, node.key, () => ({ values: next }));
  };
  const change = (next: Values, key: string) =>
    editor.change(withValues(next), runOf(`${node?.key}/${key}`, values[key], next[key]));
  const files = format.promptFiles?.(node).map((name) => <PromptFile key={name} {...{ editor, node, name }} />);
  // Problems come and go while a person types, so they are below the fields, which then stay where they are.
  const own = node && problems.get(node.key);
  return (
    <formContext.Provider value={formContextOf(editor, options, flows, node)}>
      {node ? <NodeHeading editor={editor} node={node} /> : <h2>Flow</h2>}
      {about && <p className="muted small">{about}</p>}
      {node?.name && <NodeName editor={editor} node={node} />}
      {node && files}
      <Fields main={main} more={more} values={values} onChange={change} />
      {own?.map((problem, i) => (
        <ProblemText key={i} problem={problem} />
      ))}
      {node && <Injectors editor={editor} node={node} />}
      {node ? <Connections editor={editor} node={node} /> : files}
    </formContext.Provider>
  );
}

function NodeHeading({ editor, node }: { editor: Editor; node: DraftNode }) {
  const { icon: Icon, label, group } = kinds[node.kind];
  return (
    <Heading editor={editor}>
      <span className={`box-icon group-${group}`}>
        <Icon />
      </span>
      {(node.kind === "other" && node.type) || label}
    </Heading>
  );
}

function NodeName({ editor: { draft, format, change }, node }: { editor: Editor; node: DraftNode }) {
  const refuse = (name: string) => {
    if (!/^[\p{L}\p{M}\p{N}_-]+$/u.test(name)) return "Use letters, digits, - and _.";
    return draft.nodes.some((other) => other.name === name) ? "Another step has this name." : undefined;
  };
  const rename = (name: string) => format.editing && change(format.editing.rename(draft, node, name));
  return <NameField value={node.name} refuse={refuse} onChange={rename} />;
}
