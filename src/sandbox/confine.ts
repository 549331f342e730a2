import { readFileSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refusal } from "../i18n/errors.ts";
import type { SandboxFault } from "../model/agent-info.ts";
import type { Env } from "../platform/paths.ts";
import { findProgram } from "../platform/process.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { type Reach, rulesOf, type Walls, widened } from "./reach.ts";
import { seatbelt } from "./seatbelt.ts";
import { variablesOf, withVariables } from "./variables.ts";

export interface Confined extends AsyncDisposable {
  /** Null where no sandbox can be had, and the user has agreed to go without. */
  argv: string[] | null;
}

const TRIAL_MS = 30_000;
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

const findBubblewrap = (env: Env): string | null => findProgram("bwrap", { cwd: "/", env });

/** The words to put before a command. Without bubblewrap they fail, and the command does not run. */
export const wrapperOf = (walls: Walls, env: Env): string[] =>
  process.platform === "darwin" ? seatbelt(walls) : bubblewrap(findBubblewrap(env) ?? "/bin/false", walls);

/** Only success is remembered, so that a cure holds at once. */
const working = new Set<string>();

/** What went wrong when a command was run behind these words, or null. */
function tryOut(wrapper: string[], again = false): string | null {
  const key = wrapper.join(" ");
  if (working.has(key) && !again) return null;
  const { success, stderr } = Bun.spawnSync([...wrapper, "/bin/sh", "-c", ":"], {
    cwd: "/",
    env: {},
    timeout: TRIAL_MS,
  });
  if (success) working.add(key);
  else working.delete(key);
  return success ? null : stderr.toString().trim();
}

/** A trial names no path, so that a fault in one reach fails its command and does not let it run unconfined. */
const trialOf = (env: Env, network: boolean): string[] => wrapperOf({ rules: [], network, sockets: false }, env);

/** Tries the sandbox, since a container or a hardened kernel may have bubblewrap and refuse it. */
export const canConfine = (env: Env, network: boolean): boolean => tryOut(trialOf(env, network)) === null;

/**
 * The words that start a program outside any sandbox, with a copy in place of each file. Null where that cannot be
 * done, or where the program could then start no sandbox, as under AppArmor.
 */
export function withFilesReplaced(copies: [file: string, copy: string][], env: Env): string[] | null {
  const program = process.platform === "linux" && findBubblewrap(env);
  const start = program ? [program, "--die-with-parent", "--dev-bind", "/", "/"] : null;
  if (!start || tryOut([...start, ...trialOf(env, true)]) !== null) return null;
  return [...start, ...copies.flatMap(([file, copy]) => ["--ro-bind", copy, file]), "--"];
}

/** The user has said that this machine is the sandbox, as a pod is. It cannot turn the network off for one command. */
export const machineIsSandbox = ({ withoutSandbox, network }: Reach): boolean => withoutSandbox === "all" && network;

/** Whether `code`, which may run an agent's files, gets a sandbox. Refuses if it cannot and the user has not agreed to that. */
export function confinesOrMayRun(code: string, reach: Reach, env: Env): boolean {
  if (canConfine(env, reach.network)) return true;
  if (reach.withoutSandbox === "ask") throw refusal("needsSandbox", { code });
  return false;
}

function isUnderAppArmor(): boolean {
  try {
    return readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
  } catch {
    return false;
  }
}

/** Why the sandbox cannot run, found by running it now. */
export function sandboxFault(env: Env, network: boolean): SandboxFault | null {
  const message = tryOut(trialOf(env, network), true);
  if (message === null) return null;
  if (process.platform === "linux" && !findBubblewrap(env)) return { cause: "missing", message: "" };
  return { cause: isUnderAppArmor() ? "apparmor" : "refused", message };
}

/**
 * A sandbox with that reach, a temporary folder of its own and no Unix sockets. Its `argv` is the words to put before
 * any program and its arguments. Disposing of it removes the temporary folder. `code` names what is to run there.
 */
export async function openSandbox(code: string, reach: Reach, env: Env): Promise<Confined> {
  if (!confinesOrMayRun(code, reach, env)) return { argv: null, [Symbol.asyncDispose]: async () => {} };
  const settings = await realpath(await mkdtemp(join(env.TMPDIR || tmpdir(), "codiva-")));
  const temporary = join(settings, "tmp");
  await mkdir(temporary);
  const rules = rulesOf(widened(reach, { writable: [temporary], protected: [settings] }));
  return {
    argv: [
      ...withVariables(variablesOf(reach, env, { settings, temporary })),
      ...wrapperOf({ rules, network: reach.network, sockets: false }, env),
    ],
    [Symbol.asyncDispose]: () => rm(settings, { recursive: true, force: true }).catch(() => {}),
  };
}

/** Wraps one shell command in a sandbox. */
export async function confine(command: string, reach: Reach, env: Env, name = command): Promise<Confined> {
  const sandbox = await openSandbox(name, reach, env);
  return { ...sandbox, argv: sandbox.argv && [...sandbox.argv, "/bin/sh", "-c", command] };
}
