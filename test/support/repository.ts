import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Environment, makeScratchFolder, scratchHome, writeFiles } from "../../src/apps/demo/scratch.ts";
import { killTree, type Outcome } from "./processes.ts";

export type Files = Record<string, string | Uint8Array>;

export interface RunOptions {
  cwd?: string;
  /** Added to the scratch environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
}

/** A scratch home, and a real repository on `main` with one commit. Relative paths start at the repository. */
export class Repository {
  readonly root = makeScratchFolder(process.env.CODIVA_TEST_SCRATCH);
  readonly home = join(this.root, "home");
  readonly repo = join(this.root, "repo");
  /** At their usual low priority, agents would wait behind every test that runs beside this one. */
  readonly env: Environment = { ...scratchHome(this.root), CODIVA_NICE: "0" };
  readonly #children = new Set<Bun.Subprocess>();

  constructor(files: Files = { "README.md": "# Sample\n" }, env: Environment = {}) {
    // These variables choose the kind of repository, and PATH the git that can make it.
    if (env.GIT_DEFAULT_REF_FORMAT || env.GIT_DEFAULT_HASH) Object.assign(this.env, env);
    mkdirSync(this.repo);
    this.git("init", "--quiet");
    if (env.GIT_DEFAULT_REF_FORMAT === "reftable" && !this.exists(".git/reftable"))
      throw new Error("Reftable needs git 2.45 or later");
    this.commit(files, "Start");
    Object.assign(this.env, env);
  }

  path(...parts: string[]): string {
    return resolve(this.repo, ...parts);
  }

  read(...parts: string[]): string {
    return readFileSync(this.path(...parts), "utf8");
  }

  exists(...parts: string[]): boolean {
    return existsSync(this.path(...parts));
  }

  write(path: string, content: string | Uint8Array): void {
    writeFiles("/", { [this.path(path)]: content });
  }

  /** Returns git's output without the last line break; throws when git fails. Use "-C" for another folder. */
  git(...args: string[]): string {
    const { success, stdout, stderr } = Bun.spawnSync(["git", ...args], { cwd: this.repo, env: this.env });
    if (!success) throw new Error(`git ${args.join(" ")}: ${stderr}${stdout}`);
    return stdout.toString().trimEnd();
  }

  /** Writes the files, commits everything in that checkout, and returns the commit's id. */
  commit(files: Files, message = "Change files", checkout = this.repo): string {
    writeFiles(checkout, files);
    this.git("-C", checkout, "add", "--all");
    this.git("-C", checkout, "commit", "--quiet", "--allow-empty", "--message", message);
    return this.git("-C", checkout, "rev-parse", "HEAD");
  }

  /** Adds a bare repository as `origin`, pushes `main` to it, and returns its path. */
  addOrigin(): string {
    const origin = join(this.root, "origin.git");
    this.git("init", "--quiet", "--bare", origin);
    this.git("remote", "add", "origin", origin);
    this.git("push", "--quiet", "--set-upstream", "origin", "main");
    return origin;
  }

  /** Starts a program with all three streams piped. It is killed at disposal. */
  spawn(argv: string[], { cwd, env }: RunOptions = {}) {
    const streams = { stdin: "pipe", stdout: "pipe", stderr: "pipe" } as const;
    return this.own(Bun.spawn(argv, { cwd: this.path(cwd ?? "."), env: { ...this.env, ...env }, ...streams }));
  }

  async run(argv: string[], options: RunOptions = {}): Promise<Outcome> {
    const child = this.spawn(argv, options);
    if (options.stdin) child.stdin.write(options.stdin);
    // A program may refuse its input and exit before reading it.
    Promise.resolve(child.stdin.end()).catch(() => {});
    const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    return { code, stdout, stderr };
  }

  protected own<Child extends Bun.Subprocess>(child: Child): Child {
    this.#children.add(child);
    void child.exited.then(() => this.#children.delete(child));
    return child;
  }

  protected async killChildren(): Promise<void> {
    const children = [...this.#children];
    for (const child of children) killTree(child.pid);
    await Promise.all(children.map((child) => child.exited));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.killChildren();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function createRepository({ files, env }: { files?: Files; env?: Environment } = {}): Promise<Repository> {
  return new Repository(files, env);
}
