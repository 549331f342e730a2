// What a worktree holds that must outlive it: in git, and as plain files.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { copyItems, type Skip, survey } from "../../../platform/copy/copy.ts";
import type { Item } from "../../../platform/copy/copy-batch.ts";
import { copyIndex, removeFolder, statOf } from "../../../platform/files.ts";
import { privateCommit } from "../../../platform/git/objects.ts";
import { bytesOf, inside, isCovered, parentsOf, type RawPath, readRawList } from "../../../platform/git/raw-path.ts";
import { type GitPlace, git, gitBytes } from "../../../platform/git/runner.ts";
import { readStatus, type Status } from "../../../platform/git/status.ts";
import type { Snapshot, WorkspaceRecord } from "../records.ts";
import { isCompilerLitter } from "./generated.ts";
import { onIndexCopy } from "./snapshot.ts";
import type { Workspace } from "./workspace.ts";

type Copies = WorkspaceRecord["copies"];

/** What git keeps of a merge, a rebase, a cherry-pick or a revert that is under way. */
export const OPERATION_FILES = [
  "AUTO_MERGE",
  "CHERRY_PICK_HEAD",
  "MERGE_AUTOSTASH",
  "MERGE_HEAD",
  "MERGE_MODE",
  "MERGE_MSG",
  "REBASE_HEAD",
  "REVERT_HEAD",
  "SQUASH_MSG",
  "rebase-apply",
  "rebase-merge",
  "sequencer",
];

const FILES_THAT_NAME_COMMITS = [
  "CHERRY_PICK_HEAD",
  "MERGE_AUTOSTASH",
  "REBASE_HEAD",
  "rebase-apply/autostash",
  "rebase-merge/autostash",
  "rebase-merge/onto",
  "rebase-merge/orig-head",
];

/** Every commit that the repository names: by a branch, a stash, a reflog or an operation under way. */
async function namedCommits(workspace: Workspace): Promise<string[]> {
  const files = FILES_THAT_NAME_COMMITS.map((name) => join(workspace.gitDir, name)).filter(existsSync);
  const input = files.flatMap((file) => readFileSync(file, "latin1").match(/^[0-9a-f]{40,64}\n/gm) ?? []).join("");
  const args = ["rev-list", "--no-walk", "--ignore-missing", "--all", "--reflog", "--stdin"];
  return (await git(workspace, args, { input })).split("\n").filter(Boolean);
}

/** The sides of unresolved paths, and what else is staged beside them, as a tree. */
function unmergedTree(workspace: Workspace): Promise<string> {
  return onIndexCopy(workspace, async (options) => {
    const entries = readRawList(await gitBytes(workspace, ["ls-files", "--stage", "-z"], options));
    const input = bytesOf(entries.map((entry) => `${entry.replace(/ (\d)\t/, " 0\t$1/")}\0`).join(""));
    await git(workspace, ["read-tree", "--empty"], options);
    await git(workspace, ["update-index", "-z", "--index-info"], { ...options, input });
    return git(workspace, ["write-tree"], options);
  });
}

/** A commit with the snapshot's files, from which all else that the repository holds can be reached. */
export async function commitEverything(workspace: Workspace, snapshot: Snapshot): Promise<string> {
  const staged = snapshot.unmerged.length > 0 ? await unmergedTree(workspace) : snapshot.staged;
  const parents = [
    snapshot.commit,
    ...(staged ? [await privateCommit(workspace, staged, [], "codiva: the index")] : []),
    ...(await namedCommits(workspace)),
  ];
  return privateCommit(workspace, snapshot.tree, parents, "codiva: saved work");
}

/** Copies the index and any operation under way into `folder`. */
export async function saveOperation({ gitDir }: Workspace, folder: string): Promise<void> {
  await copyItems(gitDir, folder, await survey(gitDir, OPERATION_FILES));
  if (existsSync(join(gitDir, "index"))) await copyIndex(join(gitDir, "index"), join(folder, "index"));
}

export const readIgnored = (place: GitPlace, ignoreSubmodules: "all" | "dirty" = "all"): Promise<Status> =>
  readStatus(place, ["--untracked-files=normal", "--ignored=matching", `--ignore-submodules=${ignoreSubmodules}`]);

/** A folder with this file says of itself that all in it can be made again. Its name alone would not. */
const CACHE_MARK = "CACHEDIR.TAG";

const isCache = (names: RawPath[] | undefined): boolean => names?.includes(CACHE_MARK) ?? false;

/** The entries of `copies` in which none of `items` has changed. */
export function untouchedAmong(items: Item[], copies: Copies): Set<RawPath> {
  const untouched = new Set(copies?.entries);
  for (const { path, ctimeMs } of items) {
    if (ctimeMs > (copies?.at ?? 0)) for (const entry of [...parentsOf(path), path]) untouched.delete(entry);
  }
  return untouched;
}

/** The ignored entries in which the session has made or changed a file. */
export async function ignoredWorkIn(workspace: Workspace, copies: Copies): Promise<RawPath[]> {
  const ignored = [...(await readIgnored(workspace)).ignored, ...workspace.carried];
  // Git lists a cache that ignores its own contents, such as pytest's, piece by piece.
  const caches = new Set(ignored.filter((path) => basename(path) === CACHE_MARK).map(dirname));
  const entries = new Set(ignored.filter((path) => !isCovered(caches, path)));
  const skip: Skip = (path, names) => isCache(names) || isCompilerLitter(path);
  const files = (await survey(workspace.cwd, entries, skip)).filter(({ kind }) => kind !== "folder");
  const untouched = untouchedAmong(files, copies);
  const work = files.filter(({ path }) => !isCovered(untouched, path));
  return [...new Set(work.map(({ path }) => parentsOf(path).find((parent) => entries.has(parent)) ?? path))].sort();
}

/** Everything in the worktree but what a checkout, carrying and `setup` bring back exactly as it is. */
async function surveyUnsaved(workspace: Workspace, { copies, checkedOutAt = 0 }: WorkspaceRecord): Promise<Item[]> {
  const { cwd } = workspace;
  const [status, others, tracked] = await Promise.all([
    readIgnored(workspace),
    gitBytes(workspace, ["ls-files", "--others", "--directory", "-z"]).then(readRawList),
    gitBytes(workspace, ["ls-files", "-z"]).then(readRawList),
  ]);
  // Git keeps neither modes nor line ends, and does not see inside a submodule.
  const isUnlikeCheckout = (path: RawPath): boolean => {
    const stats = statOf(inside(cwd, path));
    return !!stats && (stats.isDirectory() || stats.ctimeMs > checkedOutAt);
  };
  const ignored = new Set([...status.ignored, ...workspace.carried]);
  const tops = new Set([...others.map((path) => path.replace(/\/$/, "")), ...tracked.filter(isUnlikeCheckout)]);
  const skip: Skip = (path, names) => !!names && isCache(names) && isCovered(ignored, path);
  const items = await survey(cwd, tops, skip);
  const untouched = untouchedAmong(items, copies);
  return items.filter(({ path }) => !isCovered(untouched, path));
}

/** With `move`, the files are hard links, which take no room but change if the originals are written to. */
export async function saveFiles(
  workspace: Workspace,
  record: WorkspaceRecord,
  folder: string,
  move: boolean,
): Promise<void> {
  await removeFolder(folder);
  await copyItems(workspace.cwd, join(folder, "files"), await surveyUnsaved(workspace, record), { move });
}
