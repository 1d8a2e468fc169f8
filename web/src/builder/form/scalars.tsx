import { useRef, useState } from "react";
import { Checkbox, Select, TextArea, TextField } from "../../ui";
import { isTrue, same, textOf, textsOf, type Json } from "../json";
import { hintOf, labelOf, useFormContext, type FieldProps } from "./context";
import { openOnKey } from "./menu";

/** A key that must be there stays, even when it is empty. */
const emptied = ({ spec }: FieldProps) => (spec.names_kind || spec.required ? "" : undefined);

const numeric = ["integer", "number", "dollars", "duration"];

export function LineField(props: FieldProps) {
  const { spec, value, onChange } = props;
  const parse = (text: string): Json =>
    numeric.includes(spec.type) && String(Number(text)) === text && isFinite(Number(text)) ? Number(text) : text;
  return (
    <TextField
      label={labelOf(spec)}
      hint={hintOf(spec)}
      placeholder={spec.default}
      value={textOf(value)}
      onChange={(text) => onChange(text === "" ? emptied(props) : parse(text))}
    />
  );
}

/** A text that may be long. One that can read values has a menu of them. */
export function CodeField(props: FieldProps) {
  const { spec, value, onChange } = props;
  const { references } = useFormContext();
  const area = useRef<HTMLTextAreaElement>(null);
  const text = textOf(value);
  const prose = spec.type === "template" || spec.type === "text";
  const insert = (reference: string) => {
    const { selectionStart: from = text.length, selectionEnd: to = from } = area.current ?? {};
    onChange(text.slice(0, from) + (spec.type === "expression" ? reference : `{{ ${reference} }}`) + text.slice(to));
    area.current?.focus();
  };
  return (
    <div className="code-field">
      <TextArea
        ref={area}
        label={labelOf(spec)}
        hint={hintOf(spec)}
        className={prose ? (spec.label === "Prompt" ? "tall" : "") : "mono"}
        rows={1}
        spellCheck={prose}
        value={text}
        onChange={(typed) => onChange(typed === "" ? emptied(props) : typed)}
      />
      {references.length > 0 && spec.type !== "text" && (
        <select
          aria-label={`Insert a value in ${labelOf(spec)}`}
          value=""
          onKeyDown={openOnKey}
          onChange={(event) => insert(event.target.value)}
        >
          <option value="">Insert…</option>
          {references.map((reference) => (
            <option key={reference}>{reference}</option>
          ))}
        </select>
      )}
    </div>
  );
}

export function BoolField({ spec, value, onChange }: FieldProps) {
  const usual = isTrue(spec.default);
  return (
    <Checkbox
      label={labelOf(spec)}
      hint={hintOf(spec)}
      value={value === undefined ? usual : isTrue(value)}
      // A key with no default of its own means one thing when it is false and another when it is absent.
      onChange={(checked) => onChange(checked === usual && spec.default !== undefined ? undefined : checked)}
    />
  );
}

const other = "\0";

/** A dropdown. It keeps a value that is not on offer, and an open one takes any other. */
export function ChoiceField(props: FieldProps & { choices: string[]; open?: boolean }) {
  const { spec, value, onChange, choices, open } = props;
  const [typing, setTyping] = useState(false);
  const text = textOf(value);
  if (typing) return <LineField {...props} />;
  const none =
    spec.type === "step id" || emptied(props) === "" ? "Choose…" : `Default${spec.default ? ` (${spec.default})` : ""}`;
  return (
    <Select
      label={labelOf(spec)}
      hint={hintOf(spec)}
      options={[
        { value: "", label: none },
        ...new Set([...choices, text].filter(Boolean)),
        ...(open ? [{ value: other, label: "Other…" }] : []),
      ]}
      value={text}
      onKeyDown={open || spec.name === "gate" ? openOnKey : undefined}
      onChange={(chosen) => (chosen === other ? setTyping(true) : onChange(chosen || emptied(props)))}
    />
  );
}

/** A list of texts, one to a line. */
export function LinesField({ spec, value, onChange }: FieldProps) {
  const [typed, setTyped] = useState("");
  const linesOf = (text: string) => text.split("\n").filter((line) => line.trim() !== "");
  const change = (text: string) => {
    setTyped(text);
    onChange(linesOf(text).length > 0 ? linesOf(text) : spec.names_kind ? [] : undefined);
  };
  return (
    <TextArea
      label={labelOf(spec)}
      hint={`${hintOf(spec)} One to a line.`}
      rows={1}
      value={same(linesOf(typed), textsOf(value)) ? typed : textsOf(value).join("\n")}
      onChange={change}
    />
  );
}

/** Some of a few words. With no key at all the default holds, which may not be the same as none. */
export function ChecksField({ spec, value, onChange, choices }: FieldProps & { choices: string[] }) {
  const chosen = textsOf(value);
  return (
    <fieldset className="group">
      <legend>{labelOf(spec)}</legend>
      <div className="chips">
        <button
          type="button"
          aria-pressed={value === undefined}
          onClick={() => onChange(value === undefined ? [] : undefined)}
        >
          default
        </button>
        {[...new Set([...choices, ...chosen])].map((word) => (
          <button
            key={word}
            type="button"
            aria-pressed={chosen.includes(word)}
            onClick={() => onChange(chosen.includes(word) ? chosen.filter((w) => w !== word) : [...chosen, word])}
          >
            {word}
          </button>
        ))}
      </div>
      <p className="muted small">{hintOf(spec)}</p>
    </fieldset>
  );
}

/** Any value: a text as itself, and anything else as JSON. */
export function AnyField({ spec, value, onChange }: FieldProps) {
  const [typed, setTyped] = useState("");
  const parse = (text: string): Json | undefined => {
    try {
      return /^\s*[[{]/.test(text) ? (JSON.parse(text) as Json) : text || undefined;
    } catch {
      return text;
    }
  };
  return (
    <TextArea
      label={labelOf(spec)}
      hint={hintOf(spec)}
      rows={1}
      value={same(parse(typed), value) ? typed : textOf(value)}
      onChange={(text) => (setTyped(text), onChange(parse(text)))}
    />
  );
}
