import { X } from "lucide-react";
import { Button, Checkbox, Select } from "../ui";
import { byKey, linkId, sendBack, type DraftNode, type Link } from "./draft";
import { openOnKey } from "./form/menu";
import { isPill, isSeed, titleOf } from "./kinds";
import type { Editor } from "./useEditor";

const portName = (port: string) => (port === "" ? "Next" : port === sendBack ? "Send back to" : `If ${port}`);

/** A node's links as a list, which is how they are made and removed from the keyboard. */
export function Connections({ editor, node }: { editor: Editor; node: DraftNode }) {
  const { draft, format } = editor;
  const nodes = byKey(draft);
  const title = (key: string) => (nodes.has(key) ? titleOf(nodes.get(key)!) : key);
  const links = draft.links.filter(({ source, target }) => source === node.key || target === node.key);
  const describe = ({ source, port, target }: Link) =>
    source === node.key
      ? [portName(port), title(target)]
      : [port === sendBack ? "Sent back by" : "After", title(source) + (port && port !== sendBack ? `.${port}` : "")];
  const targets = draft.nodes.filter(({ kind }) => !isPill(kind) || (isSeed(kind) && isSeed(node.kind)));
  return (
    <fieldset className="group connections">
      <legend>Connections</legend>
      {links.map((link, i) => {
        const [how, whom] = describe(link);
        return (
          <div key={i} className="row">
            <span className="muted">{how}</span>
            <code className="grow truncate">{whom}</code>
            <Button
              variant="quiet"
              icon={X}
              label={`Disconnect ${whom}`}
              onClick={() => editor.remove(new Set([linkId(link)]))}
            />
          </div>
        );
      })}
      {format.editing &&
        format
          .ports(node)
          .map((port) => (
            <Select
              key={port}
              label={portName(port)}
              value=""
              onKeyDown={openOnKey}
              options={[
                { value: "", label: "Connect to…" },
                ...targets
                  .filter((to) => to !== node || port === sendBack)
                  .map((to) => ({ value: to.key, label: titleOf(to) })),
              ]}
              onChange={(target) => editor.connect(node.key, port, target)}
            />
          ))}
    </fieldset>
  );
}

/** The settings of one link. */
export function LinkSettings({ editor, link }: { editor: Editor; link: Link }) {
  const { draft, format } = editor;
  const source = byKey(draft).get(link.source);
  const label = format.editing?.orderOnly;
  if (!label || !source || isPill(source.kind) || link.port === sendBack) return null;
  const set = (orderOnly: boolean) => {
    const changed = { ...link, label: orderOnly ? label : undefined };
    editor.change({ ...draft, links: draft.links.map((other) => (other === link ? changed : other)) });
    editor.select(linkId(changed));
  };
  return (
    <Checkbox
      label="Only wait"
      hint="The step waits for the other, and is not given its text."
      value={link.label === label}
      onChange={set}
    />
  );
}
