// A worktree's state on its way between two machines: packing it, and putting it in place.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../../platform/files.ts";
import { type GitPlace, git } from "../../platform/git/runner.ts";
import { linesOf } from "../../platform/git/transfer.ts";
import type { Files } from "../../protocol/guests.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Workspaces } from "../workspaces/index.ts";
import { newStamp, type Snapshot } from "../workspaces/records.ts";
import { planSwitch, writeFiles, writeGitState } from "../workspaces/worktree/switch.ts";

/** One message carries this much of a pack, so that the news of other sessions is not held up for long. */
export const CHUNK_BYTES = 2 ** 20;
export const TRANSFER_TIMEOUT_MS = 1_800_000;

const MARKS = {
  rebase: "rebase-merge",
  am: "rebase-apply/applying",
  "cherry-pick": "CHERRY_PICK_HEAD",
  revert: "REVERT_HEAD",
};

export const largePath = (gitDir: string, file: string): string => join(gitDir, "lfs/objects", file);

/** Where Git LFS may have a session's files. Those that arrive go into the first. None if the repository has no LFS. */
export function largeStoresOf(workspaces: Workspaces, scope: Scope): string[] {
  const commonDir = workspaces.commonDir(scope.id);
  const { storeObjects, gitDir } = workspaces.recorded(scope);
  return existsSync(join(commonDir, "lfs")) ? [dirname(storeObjects), commonDir, gitDir] : [];
}

export const findLarge = (stores: string[], file: string): string | undefined =>
  stores.map((gitDir) => largePath(gitDir, file)).find((path) => existsSync(path));

export const filesOf = ({ commit, tree, head, staged, merging, operation }: Files): Files => ({
  ...{ commit, tree, head, staged, merging },
  ...(operation && { operation }),
});

export const isSameState = (one: Files, other: Files | null): boolean =>
  (["tree", "head", "merging", "operation"] as const).every((field) => one[field] === other?.[field]);

export const objectsOf = ({ commit, staged }: Files): string[] => (staged ? [commit, staged] : [commit]);

async function presentAmong(place: GitPlace, objects: string[]): Promise<string[]> {
  if (objects.length === 0) return [];
  // A partial clone must not ask its origin for another machine's commits.
  const options = { input: linesOf(objects), env: { GIT_NO_LAZY_FETCH: "1" } };
  return (await git(place, ["cat-file", "--batch-check=%(objectname)"], options)).match(/^\w+$/gm) ?? [];
}

/**
 * Packs what `tips` reach and `known` do not, and returns the pack's path, or null if it would be empty. `folder` must
 * be on the disk of the repository's objects.
 */
export async function writePack(
  place: GitPlace,
  tips: string[],
  known: string[],
  folder: string,
): Promise<string | null> {
  const revisions = [...tips, ...(await presentAmong(place, known)).map((commit) => `^${commit}`)];
  const flags = ["--quiet", "--revs", "--non-empty", "--delta-base-offset", "--missing=allow-promisor"];
  const name = await git(place, ["pack-objects", ...flags, join(folder, "pack")], {
    input: linesOf(revisions),
    config: { "pack.packSizeLimit": "0" },
    timeoutMs: TRANSFER_TIMEOUT_MS,
  });
  return name ? join(folder, `pack-${name}.pack`) : null;
}

/** Takes the session's worktree from `present` to `files`, on the session's own branch whatever it was on there. */
export async function switchFiles(
  { sessions, workspaces }: Core<"sessions"> & { workspaces: Workspaces },
  op: Operation,
  present: Snapshot,
  files: Files,
): Promise<void> {
  // Half of a switch would pass for the session's work, so a stop does not end it.
  const workspace = { ...workspaces.worktree(op), signal: undefined };
  const aside = join(workspaces.savedFolderOf(op.id), newStamp());
  // An index with conflicts cannot travel, and a merge that is committed from HEAD's would lose the other side.
  const staged = files.staged ?? (files.merging && files.tree);
  const to = { ...files, staged, branch: sessions.get(op.id).branch, unmerged: [], nested: present.nested };
  const switching = await planSwitch(workspace, present, to, { aside });
  workspaces.amend(op.id, { switching });
  await writeFiles(workspace, switching);
  await writeGitState(workspace, switching);
  // Work in the middle of a rebase is not whole, and git's own mark is what keeps it from landing.
  const mark = files.operation && join(workspace.gitDir, MARKS[files.operation]);
  if (mark?.endsWith("_HEAD")) writeFileSync(mark, `${files.head}\n`);
  else if (mark) mkdirSync(mark, { recursive: true });
  workspaces.amend(op.id, { switching: undefined });
  await removeFolder(join(aside, "exact"));
}
