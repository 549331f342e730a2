// An ACP agent runs commands, hooks and servers by itself, so its whole process goes into the sandbox.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, namesIn, physicalPath, statOf, writeWhole } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import { findProgram } from "../../platform/process.ts";
import { quoted } from "../../platform/shell.ts";
import { narrowed } from "../../sandbox/narrowing.ts";
import { existing, type Limits } from "../../sandbox/reach.ts";
import type { Confinement } from "../confinement.ts";

/** The names under which agents keep what steers them, or what they run. */
const SETTINGS =
  /^((managed_)?config|settings|requirements|sandbox|trusted_?folders|(disabled-)?hooks|(installed-)?plugins?|extensions|policies|mcp|lsp|rules|skills|commands|agents|personas|workflows|statusline|bin|gemini\.md|\.env)([.-]|$)/i;

/** Makes the file with that text, or the folder if the name ends in a slash, unless it is there. */
export function ensure(path: string, text = ""): void {
  if (existsSync(path)) return;
  mkdirSync(path.endsWith("/") ? path : dirname(path), { recursive: true, mode: 0o700 });
  if (!path.endsWith("/")) writeFileSync(path, text);
}

/** An agent must write its own folders, for conversations and renewed logins, but not the settings in them. */
export const ownFolders = (...folders: string[]): Partial<Limits> => ({
  writable: folders,
  protected: folders.flatMap((folder) =>
    namesIn(existsSync(folder) ? `${folder}/.` : folder)
      .filter((name) => SETTINGS.test(name) && !name.endsWith(".lock"))
      .map((name) => join(folder, name)),
  ),
});

/**
 * The shell that an agent's commands get, as SHELL and first on PATH. It puts the session's PATH back in front of a
 * login shell's. The process needs the network for its model, and its own folders for its login and conversations, so
 * on Linux this is also where those are taken from its commands.
 */
export class CommandShell {
  readonly variables: Env;
  readonly #scripts: [path: string, firstLine: string, shell: string][];
  readonly #onPath: string;

  /** Null where there can be none. */
  static of(confinement: Confinement, env: Env, usesShell: boolean): CommandShell | null {
    const bash = findProgram("bash", { cwd: "/", env });
    const isOfUse = process.platform === "linux" || (usesShell && confinement.network);
    return bash && isOfUse ? new CommandShell(confinement, env, usesShell ? { bash } : { bash, sh: "/bin/sh" }) : null;
  }

  private constructor(
    private readonly confinement: Confinement,
    env: Env,
    shells: { bash: string; sh?: string },
  ) {
    const [shell, onPath] = [join(confinement.folder, "shell/bash"), join(confinement.folder, "shells")];
    this.#onPath = onPath;
    this.#scripts = [
      [shell, `PATH=${quoted(confinement.withRelay(env).PATH ?? "")}:$PATH`, shells.bash],
      ...Object.entries(shells).map(([name, real]): [string, string, string] => [join(onPath, name), "", real]),
    ];
    this.variables = { SHELL: shell, PATH: `${onPath}:${env.PATH}` };
    this.#write("", []);
  }

  /** Until this is called the shells take nothing away, since the agent's own program may be started through one. */
  narrow(own: Partial<Limits>, readable: string[]): void {
    if (process.platform !== "linux") return;
    const { network, reach } = this.confinement;
    const closed = existing(own.writable ?? []).filter(
      (folder) => !reach.writable.some((open) => isWithin(open, folder)),
    );
    // Skills and plugins have scripts, while a file of settings may hold a key.
    const folders = existing(own.protected ?? []).filter((path) => statOf(path)?.isDirectory());
    const opened = [...folders, ...readable, ...reach.protected, ...reach.writable];
    const isInClosed = (path: string): boolean => closed.some((folder) => isWithin(folder, physicalPath("/", path)));
    const known = [reach.worktree, ...opened, ...(this.variables.PATH?.split(":") ?? [])];
    const isNeeded = closed.length > 0 || !network;
    // What a command starts is narrowed already, so it gets the real shells.
    const entry = quoted(`${this.#onPath}:`);
    const leave = `case $PATH in *${entry}*) PATH=\${PATH%%${entry}*}\${PATH#*${entry}} ;; esac`;
    this.#write(leave, isNeeded ? narrowed({ network, closed, readable: opened.filter(isInClosed), known }) : []);
  }

  #write(line: string, words: string[]): void {
    for (const [path, first, shell] of this.#scripts) {
      const start = [...words, shell].map(quoted).join(" ");
      writeWhole(path, `#!/bin/sh\n${line}\n${first}\nexec ${start} "$@"\n`, 0o700);
    }
  }
}
