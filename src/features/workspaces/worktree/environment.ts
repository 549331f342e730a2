// What a session takes from the user's shell, turned away from their checkout.
import { chmodSync, rmSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { quote } from "shell-quote";
import type { Session } from "../../../model/session.ts";
import { isSameFile, isWithin, writeWhole } from "../../../platform/files.ts";
import type { Env } from "../../../platform/paths.ts";
import { findProgram } from "../../../platform/process.ts";
import { checkoutOf, commonDirOf } from "../place.ts";
import type { OutsidePython } from "../records.ts";
import { type Moves, relocator } from "./relocate.ts";

/** Logins, sockets and the settings of programs that run outside the sandbox. A copy would be stale, or the agent's. */
const KEPT =
  /^(HOME|SHELL|TMPDIR|BASH_ENV|ZDOTDIR|SSH_AUTH_SOCK|GNUPGHOME|NODE_EXTRA_CA_CERTS|(CODIVA|XDG|GIT|GH|CLAUDE|CODEX|GROK|GEMINI|OPENCODE)_.*)$/;

/** With these a shell would go back to the checkout, or unload and load its environment. */
const DROPPED = /^(OLDPWD|DIRENV_(DIR|FILE|DIFF|WATCHES)|__MISE_.*)$/;

/** Each names the one folder that a project builds or installs into, so a session cannot share the checkout's. */
const PER_PROJECT = new Set(["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"]);

/** Compose allows no other characters. */
export const composeProjectOf = ({ id, repo }: Pick<Session, "id" | "repo">): string =>
  `${basename(repo)}-${id}`
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, "")
    .replace(/^[_-]+/, "");

/** The other paths by which the user's shell reaches `folder`, as through a link. */
function spellingsOf(folder: string, env: Env): string[] {
  const parents = new Set<string>();
  for (const start of [env.PWD, env.VIRTUAL_ENV, ...(env.PATH?.split(":") ?? [])])
    for (let path = start ?? ""; isAbsolute(path) && path !== "/"; path = dirname(path)) parents.add(path);
  return [folder, ...[...parents].filter((path) => !path.endsWith("/") && isSameFile(path, folder))];
}

interface Destination {
  worktree: string;
  /** Folders of codiva's, which may lie inside the checkout. */
  own: string[];
  python?: OutsidePython | null;
}

/** Where the user's checkouts, and a virtualenv outside them, have their counterparts in a worktree. */
export function movesOf(
  session: Pick<Session, "repo" | "checkout">,
  env: Env,
  { worktree, own, python }: Destination,
): Moves {
  // Where the home folder is itself the repository, a path in it says nothing about the project.
  const checkouts = [checkoutOf(session), session.repo].filter((folder) => !isWithin(folder, env.HOME ?? ""));
  const moves = new Map(checkouts.flatMap((folder) => spellingsOf(folder, env)).map((folder) => [folder, worktree]));
  for (const folder of [worktree, commonDirOf(session.repo), ...own]) moves.set(folder, folder);
  if (python && "virtualenv" in python) moves.set(python.virtualenv, join(worktree, python.copy));
  return moves;
}

export function relocateEnv(env: Env, moves: Moves, { worktree, python }: Omit<Destination, "own">): Env {
  const relocate = relocator(moves);
  const moved: Env = {};
  for (const [name, value = ""] of Object.entries(env).filter(([, value]) => value !== undefined)) {
    const text = KEPT.test(name) ? value : relocate(value);
    const isShared = PER_PROJECT.has(name) && isAbsolute(text) && !isWithin(worktree, text);
    if (!isShared && !DROPPED.test(name)) moved[name] = text;
  }
  if (python && "imports" in python) {
    // This comes before an editable install in Python's search.
    const folders = [...python.imports.map((folder) => join(worktree, folder)), moved.PYTHONPATH];
    if (python.imports.length > 0) moved.PYTHONPATH = folders.filter(Boolean).join(":");
    if (python.layer) {
      moved.VIRTUAL_ENV = join(worktree, python.layer.folder);
      moved.PATH = `${moved.VIRTUAL_ENV}/bin:${moved.PATH}`;
    }
  }
  return moved;
}

/** An agent's own process starts these by name, outside its sandbox. */
const STARTED_OUTSIDE = ["bwrap", "socat", "sandbox-exec", "rg", "git", "node", "env", "sh", "bash", "zsh"];

/** Where PATH leads into the worktree, which the agent can write, puts the user's own of those programs before it. */
export function withPinnedPrograms(env: Env, worktree: string, folder: string): Env {
  if (!env.PATH?.split(":").some((entry) => isWithin(worktree, entry))) return env;
  for (const name of STARTED_OUTSIDE) {
    const [program, file] = [findProgram(name, { cwd: "/", env }), join(folder, name)];
    if (program) {
      writeWhole(file, `#!/bin/sh\nexec ${quote([program])} "$@"\n`);
      chmodSync(file, 0o755);
    } else rmSync(file, { force: true });
  }
  return { ...env, PATH: `${folder}:${env.PATH}` };
}
