import { existsSync } from "node:fs";
import path from "node:path";

export const repository = path.resolve(import.meta.dirname, "../../..");

export function chromiumPath(): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = folders.map((folder) => path.join(folder, "chromium")).find((file) => existsSync(file));
  if (!found) throw new Error("chromium is not on PATH; install it with your system's package manager");
  return found;
}
