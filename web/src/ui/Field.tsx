import { useId, type ComponentProps, type ReactNode } from "react";

interface Labels {
  label: string;
  hint?: ReactNode;
  error?: string;
  /** Leaves the label to screen readers. */
  hideLabel?: boolean;
}

type FieldProps<Tag extends "input" | "textarea" | "select", Value = string> = Labels &
  Omit<ComponentProps<Tag>, "value" | "onChange"> & { value: Value; onChange: (value: Value) => void };

/** Splits a field's props into those of its control, and a function that puts the labels around it. */
function useField<Props extends Labels & { className?: string }>({
  label,
  hint,
  error,
  hideLabel,
  className = "",
  ...rest
}: Props) {
  const id = useId();
  const note = error ?? hint;
  const control = {
    ...rest,
    id,
    className: `control ${className}`,
    "aria-describedby": note ? `${id}-note` : undefined,
    "aria-invalid": error ? true : undefined,
  };
  const labelled = (element: ReactNode) => (
    <div className="field">
      <label htmlFor={id} className={hideLabel ? "unseen" : undefined}>
        {label}
      </label>
      {element}
      {note && (
        <span id={`${id}-note`} className={error ? "field-error" : "muted small"}>
          {note}
        </span>
      )}
    </div>
  );
  return [control, labelled] as const;
}

export function TextField({ onChange, ...props }: FieldProps<"input">) {
  const [control, labelled] = useField(props);
  return labelled(<input {...control} onChange={(event) => onChange(event.target.value)} />);
}

export function TextArea({ onChange, ...props }: FieldProps<"textarea">) {
  const [control, labelled] = useField(props);
  return labelled(<textarea rows={3} {...control} onChange={(event) => onChange(event.target.value)} />);
}

type Option = string | { value: string; label: string };

export function Select({ onChange, options, ...props }: FieldProps<"select"> & { options: readonly Option[] }) {
  const [control, labelled] = useField(props);
  return labelled(
    <select {...control} onChange={(event) => onChange(event.target.value)}>
      {options
        .map((option) => (typeof option === "string" ? { value: option, label: option } : option))
        .map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
    </select>,
  );
}

export function Checkbox({
  label,
  hint,
  value,
  onChange,
  ...rest
}: Omit<FieldProps<"input", boolean>, "error" | "hideLabel">) {
  return (
    <div>
      <label className="row">
        <input type="checkbox" {...rest} checked={value} onChange={(event) => onChange(event.target.checked)} />
        {label}
      </label>
      {hint && <p className="muted small">{hint}</p>}
    </div>
  );
}
