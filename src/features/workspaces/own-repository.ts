// The small repository that each worktree has to itself. It borrows the user's objects, and has copies of the rest.
import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { quote } from "shell-quote";
import { refusal } from "../../i18n/errors.ts";
import { copyFolder } from "../../platform/copy/copy.ts";
import { isWithin, namesIn, statOf, writeWhole } from "../../platform/files.ts";
import { hooksFolderOf } from "../../platform/git/config.ts";
import { configText, hasHead, mirrorFile, readPointer, writeGitDirectory } from "../../platform/git/layout.ts";
import { refValues, updateRefs } from "../../platform/git/refs.ts";
import { type GitPlace, git, splitNul } from "../../platform/git/runner.ts";
import type { Env } from "../../platform/paths.ts";
import { confinedDrivers, driversAmong, writeDriverLauncher } from "../../sandbox/drivers.ts";
import type { Reach } from "../../sandbox/reach.ts";
import { commonDirOf, gitDirOf } from "./place.ts";
import { settleCheckout } from "./worktree/as-checked-out.ts";
import { clashes } from "./worktree/slug.ts";
import type { Workspace } from "./worktree/workspace.ts";

/** The user's settings, which `config` includes. A sandbox guards the folder, so the file may be replaced meanwhile. */
const INHERITED = "inherited/config";
/** These say how the user's git directory is laid out, or have been followed already. */
const NOT_INHERITED =
  /^(core\.(bare|worktree|repositoryformatversion)|lfs\.storage)$|^(extensions|include|includeif)\./;
const MIRRORED_REFS = ["refs/heads", "refs/remotes", "refs/tags", "refs/replace"];
const CHECKOUT_TIMEOUT_MS = 1_800_000;

type Link = Pick<Workspace, "cwd" | "gitDir">;

/** What an own repository takes from the user's. */
export interface Inheritance {
  checkout: string;
  commonDir: string;
  /** The folder of hooks that git runs in the checkout. */
  hooks: string;
  config: [string, string | null][];
  /** Filters, merge drivers and diff drivers, from all of the user's settings. */
  drivers: Inheritance["config"];
  /** Whether a `post-checkout` hook exists at all, as a file or in the settings. */
  mayRunPostCheckout: boolean;
  refs: Map<string, string>;
}

/** `config` is what holds in the checkout, but for what git reads from the user's home in any repository. */
async function readSettings(checkout: GitPlace): Promise<Record<"all" | "config", Inheritance["config"]>> {
  const { HOME = "/", XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = checkout.env;
  const everywhere = [
    GIT_CONFIG_GLOBAL,
    join(HOME, ".gitconfig"),
    join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/config"),
  ];
  const fields = splitNul(await git(checkout, ["config", "--list", "-z", "--show-scope", "--show-origin"]));
  const entries: Inheritance["config"] = [];
  const all: Inheritance["config"] = [];
  for (let at = 0; at < fields.length; at += 3) {
    const [scope, origin = "", entry = ""] = fields.slice(at, at + 3);
    const [key = "", ...lines] = entry.split("\n");
    all.push([key, lines.join("\n")]);
    if (scope === "command" || scope === "system" || NOT_INHERITED.test(key)) continue;
    const overrides = entries.some(([earlier]) => earlier === key);
    if (everywhere.includes(origin.slice("file:".length)) && !overrides) continue;
    const value = lines.length > 0 ? lines.join("\n") : null;
    const isRelative = value && /^remote\..*\.(push)?url$/.test(key) && /^[^/~:][^:]*$/.test(value);
    entries.push([key, isRelative ? resolve(checkout.cwd, value) : value]);
  }
  return { config: entries, all };
}

export async function readInheritance(checkout: GitPlace, repo: string): Promise<Inheritance> {
  const commonDir = commonDirOf(repo);
  const [{ config, all }, refs] = await Promise.all([readSettings(checkout), refValues(checkout, MIRRORED_REFS)]);
  // One value is the runner's own.
  const namesHooks = all.filter(([key]) => key === "core.hookspath").length > 1;
  const hooks = namesHooks ? await hooksFolderOf(checkout, commonDir) : join(commonDir, "hooks");
  const mayRunPostCheckout =
    existsSync(join(hooks, "post-checkout")) || all.some(([key]) => /^hook\..*\.event$/.test(key));
  return { checkout: checkout.cwd, commonDir, hooks, config, drivers: driversAmong(all), mayRunPostCheckout, refs };
}

export const inherited = ({ config }: Inheritance, key: string): string | undefined =>
  config.findLast(([name]) => name === key)?.[1] ?? undefined;

/** Where the user's hooks lie among the files of their checkout, relative to that. A worktree then has its own. */
export function hooksPathOf({ checkout, commonDir, hooks }: Inheritance): string | undefined {
  const isAmongFiles = hooks !== checkout && isWithin(checkout, hooks) && !isWithin(commonDir, hooks);
  return isAmongFiles ? relative(checkout, hooks) : undefined;
}

/** A script that goes up from its own folder to find its files. */
const CLIMBS = /(\$\{?0|BASH_SOURCE|__file__|__dirname|__dir__)[\s\S]*(\.\.|\.parents?\b)/;

/**
 * They are copies, so that a `setup` which installs hooks changes none of the user's. A hook that needs its own folder,
 * as a link usually does, gets a script that starts it there.
 */
function copyHooks(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  if (!existsSync(from)) return;
  for (const name of namesIn(realpathSync(from)).filter((one) => !one.endsWith(".sample"))) {
    const [hook, copy] = [join(from, name), join(to, name)];
    if (!existsSync(hook)) continue;
    const [stats, isLink] = [statSync(hook), lstatSync(hook).isSymbolicLink()];
    if (statOf(copy)?.isSymbolicLink()) rmSync(copy);
    if (stats.isDirectory() && !isWithin(realpathSync(hook), realpathSync(from))) copyHooks(hook, copy);
    if (!stats.isFile()) continue;
    const text = readFileSync(hook);
    const staysThere = /^[a-z0-9-]+$/.test(name) && stats.mode & 0o100 && (isLink || CLIMBS.test(text.toString()));
    writeWhole(copy, staysThere ? `#!/bin/sh\nexec ${quote([hook])} "$@"\n` : text);
    chmodSync(copy, stats.mode);
  }
}

const packedRefs = (refs: [name: string, value: string][]): string =>
  refs.map(([name, value]) => `${value} ${name}\n`).join("");

/**
 * Writes whatever the repository and the worktree's `.git` file lack, and brings all that it inherits up to date but
 * for refs. A new repository starts with the user's refs, and with `branch` at `commit`. Given `sandbox`, which is
 * called once the repository is whole, git runs the user's drivers in it.
 */
export async function writeRepository(
  { cwd, gitDir, lentObjects }: Pick<Workspace, "cwd" | "gitDir" | "lentObjects">,
  inheritance: Inheritance,
  { branch, commit }: { branch: string; commit: string },
  sandbox?: () => { reach: Reach; env: Env },
): Promise<void> {
  const { checkout, commonDir, hooks, config, refs } = inheritance;
  if (!existsSync(join(gitDir, "refs"))) {
    const others = [...refs].filter(([name]) => !clashes(name, `refs/heads/${branch}`));
    writeWhole(join(gitDir, "packed-refs"), packedRefs([...others, [`refs/heads/${branch}`, commit]]));
    for (const head of namesIn(join(commonDir, "refs/remotes")).map((remote) => `refs/remotes/${remote}/HEAD`))
      mirrorFile(join(commonDir, head), join(gitDir, head));
  }
  if (!existsSync(join(gitDir, "index"))) {
    mirrorFile(join(gitDirOf(checkout), "info/sparse-checkout"), join(gitDir, "info/sparse-checkout"));
  }
  // A sandbox can guard only a file that exists, and this one would let an agent point git to other settings.
  writeWhole(join(gitDir, "commondir"), ".\n");
  // An agent cannot write `config`, so a new branch must not try to note its upstream there.
  const own: Inheritance["config"] = [["branch.autosetupmerge", "false"]];
  const hooksPath = hooksPathOf(inheritance);
  const isUsual = hooks === join(commonDir, "hooks") && inherited(inheritance, "core.hookspath") === undefined;
  // pre-commit refuses to install itself where this is set at all.
  if (!isUsual) own.push(["core.hookspath", hooksPath ?? join(gitDir, "hooks")]);
  const guarded = dirname(join(gitDir, INHERITED));
  const drivers = sandbox ? confinedDrivers(inheritance.drivers, guarded) : [];
  writeWhole(join(gitDir, INHERITED), configText([...config, ...own, ...drivers]));
  // A sandbox shows these in the checkout, in place of the user's refs.
  writeWhole(join(guarded, "packed-refs"), packedRefs([...refs]));
  mkdirSync(join(guarded, "refs"), { recursive: true });
  writeGitDirectory(gitDir, {
    sample: commit,
    branch,
    alternates: [lentObjects, join(commonDir, "objects")],
    config: [
      ["core.bare", "false"],
      ["core.logallrefupdates", "true"],
      ["include.path", INHERITED],
    ],
  });
  for (const name of ["shallow", "info/exclude", "info/attributes"])
    mirrorFile(join(commonDir, name), join(gitDir, name));
  copyHooks(hooksPath ? join(commonDir, "hooks") : hooks, join(gitDir, "hooks"));
  // The filter of git-crypt looks for its keys in the git directory.
  if (existsSync(join(commonDir, "git-crypt")))
    await copyFolder(join(commonDir, "git-crypt"), join(gitDir, "git-crypt"));
  writeWhole(join(cwd, ".git"), `gitdir: ${gitDir}\n`);
  const confining = drivers.length > 0 && sandbox?.();
  if (confining) writeDriverLauncher(guarded, confining.reach, confining.env);
}

/**
 * Gives the repository the user's refs as they are now. `own` are refs that stay as the session has them. Branches
 * and tags that the user lacks are the agent's, and stay too.
 */
export async function mirrorRefs(
  workspace: Workspace,
  { refs }: Inheritance,
  own: (ref: string) => boolean,
): Promise<void> {
  const present = await refValues(workspace, MIRRORED_REFS);
  const extra = [...present.keys()].filter((name) => !refs.has(name));
  const stale = extra.filter((name) => name.startsWith("refs/remotes/") && !own(name));
  const staying = extra.filter((name) => !stale.includes(name));
  const changed = [...refs].filter(
    ([name, value]) => present.get(name) !== value && !own(name) && !staying.some((other) => clashes(name, other)),
  );
  // One transaction cannot both delete a ref and make another below its name.
  await updateRefs(workspace, Object.fromEntries(stale.map((name) => [name, null])));
  await updateRefs(workspace, Object.fromEntries(changed));
}

/** Writes HEAD's files into an empty worktree, with one worker for each core where there are enough of them. */
export async function checkOut(workspace: Workspace): Promise<void> {
  await git(workspace, ["reset", "--quiet", "--hard", "--no-recurse-submodules"], {
    config: { "checkout.workers": "0", "checkout.thresholdForParallelism": "2000" },
    timeoutMs: CHECKOUT_TIMEOUT_MS,
  });
  await settleCheckout(workspace);
}

export const isLinked = ({ cwd, gitDir }: Link): boolean => readPointer(join(cwd, ".git")) === gitDir;

/** The worktree names its repository, which has all its parts, and none of those leads elsewhere. */
export const isWhole = (link: Link): boolean =>
  isLinked(link) &&
  hasHead(link.gitDir) &&
  readPointer(join(link.gitDir, "commondir")) === link.gitDir &&
  ["objects", "refs"].every((name) => statOf(join(link.gitDir, name))?.isDirectory()) &&
  ["config", "objects/info/alternates"].every((name) => statOf(join(link.gitDir, name))?.isFile());

/** Git notices a locked index only half way through a merge or a checkout, and then names another cause. */
export function assertUnlocked({ gitDir }: Link): void {
  const path = join(gitDir, "index.lock");
  if (existsSync(path)) throw refusal("worktreeIndexLocked", { path });
}

/** Deletes the lock files of git's that were made at `since` or later. */
export function removeLocks(gitDir: string, since: number): void {
  if (!existsSync(gitDir)) return;
  for (const pattern of ["*.lock", "{refs,logs,modules}/**/*.lock"]) {
    for (const name of new Bun.Glob(pattern).scanSync({ cwd: gitDir, dot: true })) {
      const lock = join(gitDir, name);
      if ((statOf(lock)?.ctimeMs ?? 0) >= since) rmSync(lock, { force: true });
    }
  }
}
