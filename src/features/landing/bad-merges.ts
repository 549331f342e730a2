import { contains, listCommits, pathsMergedIn, pathsWithMarkers } from "../../platform/git/history.ts";
import { trialMerge } from "../../platform/git/merge-tree.ts";
import type { GitPlace } from "../../platform/git/runner.ts";
import { changedPaths, treeChanges } from "../../platform/git/tree-changes.ts";
import type { Checkpoint, Snapshot } from "../workspaces/records.ts";

/** The line that ends a conflict of a rebase, a cherry-pick, a revert or a stash. None of them leaves a merge commit. */
const REPLAY_MARKER = "^>{7,} ((parent of )?[0-9a-f]{7,} \\(|Stashed changes)";

/** A step by which a session took in other commits. */
interface Merge {
  ours: string;
  theirs: string;
  result: string;
}

/** `git add` makes git forget a conflict whether or not it was resolved, so this looks for the markers. */
async function markersLeftBy(store: GitPlace, { ours, theirs, result }: Merge, tree: string): Promise<string[]> {
  const marked = await pathsWithMarkers(store, tree, await pathsMergedIn(store, result));
  const [inMerge = [], ...inParents] = await Promise.all(
    [result, ours, theirs].map((commit) => pathsWithMarkers(store, commit, marked)),
  );
  // A file that had markers before, such as a test's sample, may keep them.
  return inMerge.filter((path) => !inParents.flat().includes(path));
}

async function markersLeftByReplays(store: GitPlace, from: string, tree: string): Promise<string[]> {
  const changes = await treeChanges(store, from, tree, ["--no-renames", "--diff-filter=M", `-G${REPLAY_MARKER}`]);
  const paths = changes.map(({ path }) => path);
  const [before, now] = await Promise.all([pathsWithMarkers(store, from, paths), pathsWithMarkers(store, tree, paths)]);
  return now.filter((path) => !before.includes(path));
}

/** The files in which the base's change would have merged cleanly, yet which were left as they were, and still are. */
async function changesLostBy(store: GitPlace, merge: Merge, from: string, tree: string): Promise<string[]> {
  const { ours, theirs, result } = merge;
  const trial = await trialMerge(store, ours, theirs);
  if (trial.tree === tree) return [];
  let lost = (await changedPaths(store, ours, trial.tree)).difference(new Set(trial.conflicts));
  for (const later of [result, tree]) if (lost.size > 0) lost = lost.difference(await changedPaths(store, ours, later));
  if (lost.size === 0 || !(await contains(store, from, theirs))) return [];
  return [...lost.intersection(await changedPaths(store, from, tree))];
}

export interface Damage {
  /** Paths that git holds as unmerged, or that have a conflict's markers. */
  unresolved: string[];
  /** Paths in which the session has the base's commits without their changes, so that it would revert them. */
  reverted: string[];
}

/** What merges that went wrong have left in a session's work, which starts at `from`. */
export async function damageIn(
  store: GitPlace,
  snapshot: Snapshot,
  from: string,
  turns: Checkpoint[],
): Promise<Damage> {
  const { commit, tree, head, merging, unmerged } = snapshot;
  if (commit === from) return { unresolved: unmerged, reverted: [] };
  const [lines, replayed] = await Promise.all([
    head === from && !merging ? [] : listCommits(store, ["--merges", "--parents", `${from}..${commit}`]),
    markersLeftByReplays(store, from, tree),
  ]);
  const merges = lines.map((line) => {
    const [result = "", ours = "", theirs = ""] = line.split(" ");
    return { ours, theirs, result };
  });
  // A turn can also take in the base with no merge commit, as by `git reset --soft main`.
  const jumps = turns
    .filter(({ base }, index) => index > 0 && base !== turns[index - 1]?.base)
    .map(({ before, base, commit: result }) => ({ ours: before, theirs: base, result }));

  const [unresolved, reverted] = [new Set([...unmerged, ...replayed]), new Set<string>()];
  for (const merge of merges) for (const path of await markersLeftBy(store, merge, tree)) unresolved.add(path);
  for (const merge of [...merges, ...jumps]) {
    for (const path of await changesLostBy(store, merge, from, tree)) reverted.add(path);
  }
  return { unresolved: [...unresolved], reverted: [...reverted] };
}
