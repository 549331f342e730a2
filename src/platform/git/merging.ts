import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathsOf } from "../paths.ts";
import { branchRef } from "./refs.ts";
import { type GitOptions, type GitPlace, git, gitOrNull, splitNul, tryGit } from "./runner.ts";

/** Settings with which git would pick a side, or stash, by itself. */
export const PLAIN_MERGE = { "rerere.enabled": "false", "merge.autoStash": "false" };

/** Hooks can run a whole test suite. */
const HOOKS_TIMEOUT_MS = 900_000;

const COMMIT_HOOKS = ["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/** The hook that `git lfs install` writes. It runs no file of the worktree, and its upload needs the user's keys. */
export const LFS_HOOK = /^#!\/bin\/sh\n(command -v git-lfs [^\n]*exit 2; \}\n)?git lfs [a-z-]+ "\$@"\s*$/;

/** As files, or as `hook.<name>.event` in the configuration. */
export async function hasCommitHooks(place: GitPlace): Promise<boolean> {
  const { hooks } = place;
  if (hooks === undefined) return false;
  if (COMMIT_HOOKS.some((name) => existsSync(join(hooks, name)))) return true;
  const events = `^(${COMMIT_HOOKS.join("|")})$`;
  return (await gitOrNull(place, ["config", "--get-regexp", "^hook\\..*\\.event$", events])) !== null;
}

/** Whether a merge, a cherry-pick, a revert or `git am` waits to be concluded there. */
export async function isMidOperation(place: GitPlace): Promise<boolean> {
  const gitDir = await git(place, ["rev-parse", "--absolute-git-dir"]);
  if (["MERGE_HEAD", "sequencer", "rebase-apply"].some((name) => existsSync(join(gitDir, name)))) return true;
  // These two are refs, which a reftable repository does not keep as files.
  const heads = ["CHERRY_PICK_HEAD", "REVERT_HEAD"].map((name) =>
    gitOrNull(place, ["rev-parse", "-q", "--verify", name]),
  );
  return (await Promise.all(heads)).some(Boolean);
}

/** Git, a hook or the signing program said no. */
export interface Failure {
  output: string;
  /** The hook that did. */
  hook?: string;
}

/** Reads git's trace. A git that a hook starts writes there too, under another `sid`. */
function failedHookIn(trace: string): string | undefined {
  const all = Bun.JSONL.parse(trace) as Record<string, unknown>[];
  const events = all.filter(({ sid }) => sid === all[0]?.sid);
  const failed = events.findLast(({ event, code }) => event === "child_exit" && code !== 0);
  const hook = failed && events.find(({ event, child_id }) => event === "child_start" && child_id === failed.child_id);
  return typeof hook?.hook_name === "string" ? hook.hook_name : undefined;
}

/** Runs a command that may run the place's hooks. Null if it went well. */
export async function runWithHooks(place: GitPlace, args: string[], options: GitOptions = {}): Promise<Failure | null> {
  const folder = join(pathsOf(place.env).cache, "hooks");
  const trace = join(folder, `trace-${crypto.randomUUID()}`);
  mkdirSync(folder, { recursive: true });
  try {
    const env = { ...options.env, GIT_TRACE2_EVENT: trace };
    const { code, stdout, stderr } = await tryGit(place, args, { timeoutMs: HOOKS_TIMEOUT_MS, ...options, env });
    if (code === 0) return null;
    const hook = existsSync(trace) ? failedHookIn(readFileSync(trace, "utf8")) : undefined;
    return { output: `${stdout}${stderr}`.trim().slice(-8000), hook };
  } finally {
    rmSync(trace, { force: true });
  }
}

/** Whether the user has written this hook, in the configuration or as a file. */
export async function hasHook(place: GitPlace, name: string): Promise<boolean> {
  if (await gitOrNull(place, ["config", "--get-regexp", "^hook\\..*\\.event$", `^${name}$`])) return true;
  const file = place.hooks && Bun.which(join(place.hooks, name));
  if (!file || LFS_HOOK.test(readFileSync(file, "utf8"))) return false;
  // Husky keeps a stub for every hook in `_`, which does nothing unless the folder above has that hook.
  return basename(dirname(file)) !== "_" || existsSync(join(file, "../..", name));
}

export const runHook = (
  place: GitPlace,
  [name = "", ...args]: string[],
  options: GitOptions,
): Promise<Failure | null> => runWithHooks(place, ["hook", "run", name, "--", ...args], options);

/** Runs `job` with `branch` checked out in place of the current one, which then moves to where that has got. */
export async function onBranch(place: GitPlace, branch: string, job: () => Promise<void>): Promise<void> {
  const plain = { ...place, hooks: undefined };
  const moveHeadTo = async (ref: string): Promise<void> => {
    await git(plain, ["update-ref", ref, "HEAD"]);
    await git(plain, ["symbolic-ref", "HEAD", ref]);
  };
  const current = await git(plain, ["symbolic-ref", "HEAD"]);
  await moveHeadTo(branchRef(branch));
  try {
    await job();
  } finally {
    await moveHeadTo(current);
  }
}

export type Attempt = { state: "done" } | { state: "conflict"; files: string[] } | ({ state: "failed" } & Failure);

async function conflictedPaths(place: GitPlace): Promise<string[]> {
  const entries = splitNul(await git(place, ["ls-files", "-z", "--unmerged"]));
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** Runs a command that merges or commits. Only unmerged paths make a failure a conflict. */
export async function attempt(place: GitPlace, args: string[]): Promise<Attempt> {
  const failure = await runWithHooks(place, args, { config: PLAIN_MERGE });
  if (!failure) return { state: "done" };
  const files = await conflictedPaths(place);
  if (files.length > 0) return { state: "conflict", files };
  return { state: "failed", ...failure };
}

/** Tracked paths whose content in the index or on disk is not that of HEAD. */
export async function editedPaths(place: GitPlace): Promise<string[]> {
  const status = ["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty"];
  return splitNul(await git(place, status)).map((entry) => entry.slice("XY ".length));
}
