import { createContext, use } from "react";
import type { Key, Options } from "../api";
import type { Json } from "../json";

/** What the fields of a form can offer to choose from. */
export interface FormContext {
  options: Options;
  /** The names of the other nodes. */
  names: string[];
  /** What a template or an expression can read here. */
  references: string[];
  /** The provider and the type of media that the node has, if any. */
  provider: string;
  media: string;
  flows: string[];
}

export const formContext = createContext<FormContext | undefined>(undefined);
export const useFormContext = () => use(formContext)!;

export interface FieldProps {
  spec: Key;
  value: Json | undefined;
  /** Undefined takes the key out of the file. */
  onChange: (value: Json | undefined) => void;
}

export const labelOf = ({ name, label }: Key) =>
  label ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const hintOf = ({ description }: Key) => description.replaceAll("`", "");
