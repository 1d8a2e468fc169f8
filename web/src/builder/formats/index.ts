import type { Opened, Options } from "../api";
import type { Format } from "../draft";
import { armaFlowFormat } from "./armaflow";
import { drawingFormat } from "./drawing";
import { folderFormat } from "./folder";

export function formatOf(opened: Opened, options: Options): Format {
  if (opened.format !== "folder" && opened.format !== "armaflow") return drawingFormat(opened);
  const format = opened.format === "folder" ? folderFormat(opened, options.language) : armaFlowFormat(opened);
  return opened.editable ? format : { ...format, editing: undefined };
}
