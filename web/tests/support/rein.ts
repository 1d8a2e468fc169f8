import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** A scratch project with `rein serve` running in it. Nothing of the user's environment reaches either. */
export class Rein {
  private readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), "rein-page-")));
  private readonly children = new Set<ChildProcess>();
  private server?: ChildProcess;
  readonly dir = path.join(this.root, "project");
  readonly env: Record<string, string> = {
    PATH: "/usr/bin:/bin",
    HOME: path.join(this.root, "home"),
    REIN_HOME: path.join(this.root, "state"),
    REIN_TRUST: "1",
    REIN_TOKEN: "token-for-tests",
  };
  /** Such as http://127.0.0.1:4321. */
  origin = "";
  /** The address that the server printed. */
  printed = "";

  constructor() {
    mkdirSync(this.dir);
    mkdirSync(path.join(this.root, "home"));
  }

  /** Writes files, given as path to content, in the project. */
  write(files: Record<string, string | Buffer>) {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.dir, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }

  read(name: string): string {
    return readFileSync(path.join(this.dir, name), "utf8");
  }

  /** Makes the project a git repository, with its files committed. */
  commit() {
    const git = (...args: string[]) => execFileSync("git", args, { cwd: this.dir, env: this.env });
    git("init", "--quiet");
    git("add", "--all");
    git("-c", "user.name=Pat", "-c", "user.email=pat@example.com", "commit", "--quiet", "--message=Start");
  }

  /** The address of a page, with the token. */
  url(page: string): string {
    const address = new URL(page, this.origin);
    address.searchParams.set("token", this.env.REIN_TOKEN ?? "");
    return address.href;
  }

  /** Runs a command, as in a terminal. */
  async cli(...args: string[]) {
    const child = this.spawn(args);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code: child.exitCode, stdout, stderr };
  }

  /** Runs a command with --json, and returns what it printed. */
  async json<T>(...args: string[]): Promise<T> {
    return JSON.parse((await this.cli(...args, "--json")).stdout) as T;
  }

  /** Calls the API, as a script would. */
  async post(route: string, body: object) {
    const headers = { Authorization: `Bearer ${this.env.REIN_TOKEN}` };
    const response = await fetch(this.origin + route, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
  }

  /** Starts the server, on the port that it had before if it had one. */
  async serve(dir = this.dir) {
    const server = this.spawn(["serve", "--port", this.origin ? new URL(this.origin).port : "0"], dir);
    this.server = server;
    const complaints = text(server.stderr);
    for await (const line of createInterface(server.stdout)) {
      this.printed = line;
      this.origin = new URL(line).origin;
      return;
    }
    throw new Error(`rein serve did not start: ${await complaints}`);
  }

  async stop() {
    if (this.server) await this.end(this.server);
  }

  async remove() {
    await Promise.all([...this.children].map((child) => this.end(child)));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private spawn(args: string[], cwd = this.dir) {
    const child = spawn(process.env.REIN_BINARY ?? "", args, {
      cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.children.add(child);
    child.on("exit", () => this.children.delete(child));
    return child;
  }

  private async end(child: ChildProcess) {
    if (this.children.has(child) && child.kill("SIGINT")) await once(child, "exit");
  }
}
