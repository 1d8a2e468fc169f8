// Forms, made from the keys of the flow language.
import "./form.css";
import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button, Select } from "../../ui";
import { keysOf, type Key } from "../api";
import { blocks as armaFlowBlocks } from "../formats/armaflowEntries";
import { isValues, listOf, merged, textOf, unusedName, valuesOf, type Json, type Values } from "../json";
import { hintOf, labelOf, useFormContext, type FieldProps, type FormContext } from "./context";
import { NameField } from "./NameField";
import { AnyField, BoolField, ChecksField, ChoiceField, CodeField, LineField, LinesField } from "./scalars";

interface FieldsProps {
  main: Key[];
  more: Key[];
  values: Values;
  onChange: (values: Values, key: string) => void;
}

export function Fields({ main, more, values, onChange }: FieldsProps) {
  // A field stays where it was first shown, so that it does not move while it is typed in.
  const [set] = useState(() => new Set(Object.keys(values)));
  const [open, setOpen] = useState(false);
  const field = (spec: Key) => (
    <KeyField
      key={spec.name}
      spec={spec}
      value={values[spec.name]}
      onChange={(value) => onChange(merged(values, { [spec.name]: value }), spec.name)}
    />
  );
  const rest = more.filter(({ name }) => !set.has(name));
  const shown = more.filter(({ name }) => set.has(name));
  return (
    <>
      {[...shown.filter((key) => key.names_kind), ...main, ...shown.filter((key) => !key.names_kind)].map(field)}
      {rest.length > 0 && (
        <details className="more" onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{rest.length > 3 ? "More settings" : rest.map(labelOf).join(", ")}</summary>
          {open && <div className="stack">{rest.map(field)}</div>}
        </details>
      )}
    </>
  );
}

/** What is configured for a key that takes any text. */
function configured(
  { name, type, shape }: Key,
  { options, provider, media, flows }: FormContext,
): string[] | undefined {
  if (type !== "text") return undefined;
  if (shape) return name === "mcp" ? options.mcp : undefined;
  if (name === "provider") return media ? options.drivers[media] : options.providers;
  if (name === "model" && !media) return ["low", "mid", "high", ...(options.models[provider] ?? [])];
  return name === "flow" ? flows : name === "tool" && options.tools.length > 0 ? options.tools : undefined;
}

function KeyField(props: FieldProps) {
  const { spec, value } = props;
  const context = useFormContext();
  const offered = configured(spec, context);
  const nested = spec.type === "block" || spec.type === "gate";
  if (spec.type === "name") {
    const refuse = (name: string) => (/\s/.test(name) ? "Use no spaces." : undefined);
    return <NameField under="fields" value={textOf(value)} refuse={refuse} onChange={props.onChange} />;
  }
  if (spec.shape === "map") return <MapField {...props} />;
  if (spec.shape === "list" && nested) return <ListField {...props} />;
  if (spec.shape === "list") {
    const choices = spec.choices ?? offered;
    return choices ? <ChecksField {...props} choices={choices} /> : <LinesField {...props} />;
  }
  if (spec.block === "provider") return <ProviderField {...props} />;
  if (nested) {
    return (
      <Group spec={spec}>
        <Block {...props} />
      </Group>
    );
  }
  if (spec.type === "command" && Array.isArray(value)) return <LinesField {...props} />;
  if (spec.type === "any" || (typeof value === "object" && value !== null)) return <AnyField {...props} />;
  if (spec.type === "bool") return <BoolField {...props} />;
  if (spec.type === "step id") return <ChoiceField {...props} choices={context.names} />;
  if (spec.choices ?? offered)
    return <ChoiceField {...props} choices={spec.choices ?? offered ?? []} open={!spec.choices} />;
  const long = ["template", "expression", "command"].includes(spec.type) || spec.name === "description";
  if (long || textOf(value).includes("\n")) return <CodeField {...props} />;
  return <LineField {...props} />;
}

function Group({ spec, children }: { spec: Key; children: ReactNode }) {
  return (
    <fieldset className="group">
      <legend>{labelOf(spec)}</legend>
      {spec.description && <p className="muted small">{hintOf(spec)}</p>}
      {children}
    </fieldset>
  );
}

function Item({ name, onRemove, children }: { name: string; onRemove: () => void; children: ReactNode }) {
  return (
    <div className="item stack">
      {children}
      <Button variant="quiet" icon={X} label={`Remove ${name}`} onClick={onRemove} />
    </div>
  );
}

const nouns: Record<string, string> = { invariant: "promise", schemaField: "field" };
const nounOf = ({ block, type }: Key) => nouns[block ?? ""] ?? block ?? (type === "gate" ? type : "entry");

function newItem({ type, block }: Key, items: Json[]): Json {
  if (type === "gate") return { gate: "command", command: "" };
  if (block !== "schemaField") return "";
  return { name: unusedName("field", (name) => items.some((item) => valuesOf(item).name === name)), type: "string" };
}

function ListField({ spec, value, onChange }: FieldProps) {
  const items = listOf(value);
  const set = (next: Json[]) => onChange(next.length > 0 ? next : undefined);
  return (
    <Group spec={spec}>
      {items.map((item, i) => (
        <Item
          key={`${i}/${items.length}`}
          name={`${nounOf(spec)} ${i + 1}`}
          onRemove={() => set(items.toSpliced(i, 1))}
        >
          <Block spec={spec} value={item} onChange={(next) => set(items.with(i, next ?? {}))} />
        </Item>
      ))}
      <Button icon={Plus} onClick={() => set([...items, newItem(spec, items)])}>
        Add {nounOf(spec)}
      </Button>
    </Group>
  );
}

function MapField({ spec, value, onChange }: FieldProps) {
  const entries = Object.entries(valuesOf(value));
  const set = (next: typeof entries) => onChange(next.length > 0 ? Object.fromEntries(next) : undefined);
  const taken = (name: string) => entries.some(([key]) => key === name);
  const blank = spec.block === "field" ? "text" : spec.block ? {} : "";
  return (
    <Group spec={spec}>
      {entries.map(([name, item], i) => {
        const change = (next: Json | undefined) => set(entries.with(i, [name, next ?? blank]));
        const one = { ...spec, shape: undefined, name: "value", label: "Value", description: "" };
        return (
          <Item key={`${i}/${entries.length}`} name={name} onRemove={() => set(entries.toSpliced(i, 1))}>
            <NameField
              under={spec.name}
              value={name}
              refuse={(typed) => (taken(typed) ? "Another has this name." : undefined)}
              onChange={(typed) => set(entries.with(i, [typed, item]))}
            />
            {spec.block ? (
              <Block spec={spec} value={item} onChange={change} />
            ) : (
              <KeyField spec={one} value={item} onChange={change} />
            )}
          </Item>
        );
      })}
      <Button icon={Plus} onClick={() => set([...entries, [unusedName(spec.block ?? "name", taken), blank]])}>
        Add {nounOf(spec)}
      </Button>
    </Group>
  );
}

/** The key that a bare value stands for, where a block is expected. */
const shortKeys: Record<string, string> = {
  input: "default",
  invariant: "text",
  field: "type",
  provider: "name",
  price: "input",
  gate: "gate",
};

/** Reads a block as a map, and writes it back in its short form if it had that and still can. */
function longhand({ spec, value, onChange }: FieldProps): [Values, (values: Values) => void] {
  const short = shortKeys[spec.block ?? spec.type];
  const values =
    short && value !== undefined && value !== null && !isValues(value) ? { [short]: value } : valuesOf(value);
  const set = (next: Values) => {
    const [first, ...rest] = Object.keys(next);
    onChange(
      first === undefined ? undefined : first === short && rest.length === 0 && !isValues(value) ? next[first] : next,
    );
  };
  return [values, set];
}

function Block(props: FieldProps) {
  const { block = "", type } = props.spec;
  const { language } = useFormContext().options;
  const [values, set] = longhand(props);
  if (type === "gate") return <Gate values={values} onChange={set} />;
  const keys = (armaFlowBlocks[block] ?? keysOf(language.blocks, block)).filter((key) => !key.ignored);
  const isMain = (key: Key) => key.required === true || key.name === shortKeys[block] || key.name === "invariants";
  const own = block === "field" ? keys.filter(({ name }) => name !== "type") : keys;
  return (
    <>
      {block === "field" && <FieldType value={values.type} onChange={(type) => set(merged(values, { type }))} />}
      <Fields main={own.filter(isMain)} more={own.filter((key) => !isMain(key))} values={values} onChange={set} />
    </>
  );
}

function FieldType({ value, onChange }: Omit<FieldProps, "spec">) {
  const words = "one of some words";
  const spec = { name: "words", type: "text", description: "", names_kind: true };
  return (
    <>
      <Select
        label="Type"
        options={["text", "list", "json", "number", "bool", words]}
        value={Array.isArray(value) ? words : textOf(value) || "text"}
        onChange={(type) => onChange(type === words ? ["yes", "no"] : type)}
      />
      {Array.isArray(value) && <LinesField spec={spec} value={value} onChange={onChange} />}
    </>
  );
}

function Gate({ values, onChange }: { values: Values; onChange: (values: Values) => void }) {
  const { gates } = useFormContext().options.language;
  const name = textOf(values.gate);
  const keys = keysOf(gates, name);
  const description = gates.find((gate) => gate.name === name)?.description ?? "";
  const isMain = (key: Key) => key.required === true || keys.length <= 2;
  return (
    <>
      <ChoiceField
        spec={{ name: "gate", type: "choice", description }}
        choices={gates.map((gate) => gate.name)}
        value={name}
        onChange={(gate) => onChange(merged({}, { gate }))}
      />
      <Fields
        key={name}
        main={keys.filter(isMain)}
        more={keys.filter((key) => !isMain(key))}
        values={values}
        onChange={onChange}
      />
    </>
  );
}

function ProviderField(props: FieldProps) {
  const { language, providers } = useFormContext().options;
  const [values, set] = longhand(props);
  const nameKey = "provider" in values ? "provider" : "name";
  const more = keysOf(language.blocks, "provider").filter(({ name }) => name !== "name" && name !== "provider");
  return (
    <>
      <ChoiceField
        {...props}
        choices={providers}
        value={values[nameKey]}
        onChange={(name) => set(merged(values, { [nameKey]: name }))}
      />
      {props.value !== undefined && (
        <div className="item stack" role="group" aria-label="Provider settings">
          <Fields main={[]} more={more} values={values} onChange={set} />
        </div>
      )}
    </>
  );
}
