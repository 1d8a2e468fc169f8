import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { repository } from "./programs";

/** Builds rein, with the page that is in dist, once for all tests. REIN_BINARY names one that is built already. */
export default function build() {
  if (process.env.REIN_BINARY) return;
  const folder = mkdtempSync(path.join(tmpdir(), "rein-build-"));
  process.env.REIN_BINARY = path.join(folder, "rein");
  execFileSync("go", ["build", "-o", process.env.REIN_BINARY, "./cmd/rein"], { cwd: repository, stdio: "inherit" });
  return () => rmSync(folder, { recursive: true });
}
