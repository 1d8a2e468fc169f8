import { createContext, useContext } from "react";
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
  /** The field of a node's name, or of the name of an entry under one of its keys. */
  nameAt: (under: string | undefined, name: string) => NameInput;
}

export interface NameInput {
  /** What the field holds, if that is not yet the name. */
  typed?: string;
  type: (text?: string) => void;
  /** Renames, by set, and then renames the uses too. */
  take: (text: string, set: () => void) => void;
}

export const formContext = createContext<FormContext | undefined>(undefined);
export const useFormContext = () => useContext(formContext)!;

export interface FieldProps {
  spec: Key;
  value: Json | undefined;
  /** Undefined takes the key out of the file. */
  onChange: (value: Json | undefined) => void;
}

export const labelOf = ({ name, label }: Key) =>
  label ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const hintOf = ({ description }: Key) => description.replaceAll("`", "");
