import { refusal } from "../../i18n/errors.ts";
import { HOME_TAG } from "../leftovers.ts";
import type { Env } from "../paths.ts";
import { type Place, type RunOptions, type RunResult, run } from "../process.ts";

/** Where git runs. A session's worktree names its `gitDir`, since an agent can rewrite the `.git` file there. */
export interface GitPlace extends Place {
  gitDir?: string;
  /** Takes new objects in place of the repository's own folder, which git then only reads. */
  objects?: string;
  /** A further object folder to read, which the repository itself does not name. */
  storeObjects?: string;
  /** Settings for every call. */
  config?: Record<string, string>;
  /** The folder of hooks to run. With none, no hook runs. */
  hooks?: string;
  /** Ends any call that has no signal of its own. */
  signal?: AbortSignal;
}

export interface GitOptions {
  input?: string | Uint8Array | Blob;
  /** Added to the environment, such as GIT_INDEX_FILE. */
  env?: Env;
  config?: Record<string, string>;
  timeoutMs?: number;
  read?: RunOptions["read"];
  signal?: AbortSignal;
}

const TIMEOUT_MS = 300_000;

/** A hook that is set in the configuration needs no folder. These are all that a command which commits nothing can run. */
const NO_CONFIGURED_HOOKS = Object.fromEntries(
  ["post-checkout", "post-merge", "post-index-change", "reference-transaction"].map((event) => [
    `hook.${event}.enabled`,
    "false",
  ]),
);

/** A client that was started by a git hook or alias carries these, and they would redirect every call. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|PREFIX|NAMESPACE|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;

export const withoutRepositoryVariables = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));

/** Runs git and returns whatever it did. */
export function tryGit(place: GitPlace, args: readonly string[], options: GitOptions = {}): Promise<RunResult> {
  const config = {
    "core.hooksPath": place.hooks ?? "/dev/null",
    ...(!place.hooks && NO_CONFIGURED_HOOKS),
    // With it, git would mark each file that it checks out as never changing.
    "core.ignoreStat": "false",
    "core.quotePath": "false",
    "diff.autoRefreshIndex": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    // A monitor is a program, and its path may be relative to the worktree.
    ...(place.gitDir && { "core.fsmonitor": "false" }),
    ...place.config,
    ...options.config,
  };
  const argv = [
    "git",
    "-c",
    HOME_TAG,
    ...(place.gitDir ? [`--git-dir=${place.gitDir}`, `--work-tree=${place.cwd}`] : []),
    ...Object.entries(config).flatMap(([key, value]) => ["-c", `${key}=${value}`]),
    ...args,
  ];
  return run(argv, {
    cwd: place.cwd,
    env: {
      ...withoutRepositoryVariables(place.env),
      // Git would otherwise take its settings from wherever a `commondir` file of the agent's leads.
      ...(place.gitDir && !place.hooks && { GIT_COMMON_DIR: place.gitDir }),
      ...(place.objects && { GIT_OBJECT_DIRECTORY: place.objects }),
      ...(place.storeObjects && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(place.storeObjects) }),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      GIT_EDITOR: "true",
      // With it, gpg would wait for a passphrase on a terminal that may be closed, or that the app is drawing on.
      GPG_TTY: undefined,
      ...options.env,
    },
    input: options.input,
    read: options.read,
    timeoutMs: options.timeoutMs ?? TIMEOUT_MS,
    signal: options.signal ?? place.signal,
  });
}

export async function gitBytes(place: GitPlace, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(place, args, options);
  if (code === 0) return stdout;
  throw refusal("gitFailed", { command: args[0] ?? "", reason: (stderr || stdout.toString()).trim().slice(-4000) });
}

/** Git's output without its last newline. Throws git's own reason if it fails. */
export const git = async (place: GitPlace, args: readonly string[], options?: GitOptions): Promise<string> =>
  (await gitBytes(place, args, options)).toString().replace(/\n$/, "");

/** For a command that answers "no" or "none" with exit code 1, which gives null. Any other failure throws. */
export async function gitOrNull(
  place: GitPlace,
  args: readonly string[],
  options?: GitOptions,
): Promise<string | null> {
  const { code, stdout, stderr } = await tryGit(place, args, options);
  if (code > 1) throw refusal("gitFailed", { command: args[0] ?? "", reason: stderr.trim().slice(-4000) });
  return code === 0 ? stdout.toString().replace(/\n$/, "") : null;
}

/** The items of `-z` output. */
export const splitNul = (output: string): string[] => (output ? output.replace(/\0$/, "").split("\0") : []);
