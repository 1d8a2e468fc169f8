import { useDraft } from "./useDraft";

/** A draft that is the fields of a form. */
export function useForm<T extends object>(key: string, blank: T) {
  const draft = useDraft(key, blank);
  /** The props that tie a control to a field. */
  const field = <Name extends keyof T>(name: Name) => ({
    value: draft.value[name],
    onChange: (value: T[Name]) => draft.set((last) => ({ ...last, [name]: value })),
  });
  return { ...draft, field };
}
