import { FilePlus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../api/types";
import { Button, TextArea } from "../ui";
import type { Options } from "./api";
import { Connections, LinkSettings } from "./Connections";
import { linkId, withNode, type DraftNode } from "./draft";
import { formContext } from "./form/context";
import { Fields } from "./form/Fields";
import { NameField } from "./form/scalars";
import { textOf, valuesOf, type Json, type Values } from "./json";
import { kinds } from "./kinds";
import { ProblemText } from "./Problems";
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

function providerName(value: Json | undefined): string {
  const { name, provider } = valuesOf(value);
  return typeof value === "string" ? value : textOf(name ?? provider);
}

function Properties({ editor, options, flows, problems, node }: InspectorProps & { node?: DraftNode }) {
  const { draft, format } = editor;
  const { about, main, more } = format.form(node);
  const values = node?.values ?? draft.header;
  const context = {
    options,
    flows,
    names: [...new Set(draft.nodes.filter((other) => other !== node && other.name).map(({ name }) => name))],
    references: format.editing?.references?.(draft, node) ?? [],
    provider: providerName(values.provider ?? draft.header.provider),
    media: textOf(values.media),
  };
  const change = (next: Values, key: string) =>
    editor.change(
      node ? withNode(draft, node.key, () => ({ values: next })) : { ...draft, header: next },
      `${node?.key}/${key}`,
    );
  const files = format.promptFiles?.(node).map((name) => <PromptFile key={name} editor={editor} name={name} />);
  return (
    <formContext.Provider value={context}>
      {node ? <NodeHeading editor={editor} node={node} /> : <h2>Flow</h2>}
      {about && <p className="muted small">{about}</p>}
      {problems.get(node?.key ?? "")?.map((problem, i) => (
        <ProblemText key={i} problem={problem} />
      ))}
      {node?.name && <NodeName editor={editor} node={node} />}
      {node && files}
      <Fields main={main} more={more} values={values} onChange={change} />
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
  return <NameField label="Name" value={node.name} refuse={refuse} onChange={rename} />;
}

function PromptFile({ editor: { draft, format, change }, name }: { editor: Editor; name: string }) {
  const text = draft.files[name];
  const set = (next: string) => change({ ...draft, files: { ...draft.files, [name]: next } }, name);
  const hint =
    name.toLowerCase() === "instructions.md" ? "Every agent is given this file." : "A file in the flow's folder.";
  if (text !== undefined) return <TextArea label={name} hint={hint} className="tall" value={text} onChange={set} />;
  return (
    format.editing && (
      <Button icon={FilePlus} title={hint} onClick={() => set("")}>
        Create {name}
      </Button>
    )
  );
}
