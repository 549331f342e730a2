import { refusal } from "../../i18n/errors.ts";
import { treeOf } from "./objects.ts";
import { type GitPlace, git, gitOrNull, splitNul, tryGit } from "./runner.ts";
import { OLDEST_GIT } from "./version.ts";

/** Git's exit code for an option that it does not know. */
const TOO_OLD = 129;

async function mergeTree(place: GitPlace, args: string[], input?: string): Promise<string> {
  const flags = ["-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const { code, stdout, stderr } = await tryGit(place, ["merge-tree", ...flags, ...args], { input });
  if (code === TOO_OLD) throw refusal("gitTooOld", { needs: OLDEST_GIT });
  // Exit code 1 means a conflict only if a tree was printed.
  if (code > 1 || stdout.length === 0) throw refusal("gitFailed", { command: "merge-tree", reason: stderr.trim() });
  return stdout.toString();
}

/** The paths on which each pair of commits would conflict, found without a working tree. */
export async function conflictsOfPairs(
  place: GitPlace,
  pairs: readonly (readonly [string, string])[],
): Promise<string[][]> {
  if (pairs.length === 0) return [];
  const output = await mergeTree(place, ["--stdin"], pairs.map((pair) => `${pair.join(" ")}\n`).join(""));
  // Each merge prints its status, its tree, the conflicted paths and an empty field.
  return output.split("\0\0", pairs.length).map((merge) => splitNul(merge).slice(2));
}

/** What git would make of two commits by itself. */
export async function trialMerge(
  place: GitPlace,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const [tree = "", ...conflicts] = splitNul(await mergeTree(place, ["--write-tree", ours, theirs]));
  return { tree, conflicts };
}

/** Whether merging `commit` into `tip` would change no file. */
export async function addsNothing(place: GitPlace, tip: string, commit: string): Promise<boolean> {
  const merged = await trialMerge(place, tip, commit);
  return merged.conflicts.length === 0 && merged.tree === (await treeOf(place, tip));
}

/** How many of a base's commits are tried as the one that took some work in. */
const LANDINGS_TRIED = 10;

/** Whether `tip` has, or once had, all that `commit` changes since `from`, as after a squash or a cherry-pick. */
export async function hasLanded(place: GitPlace, tip: string, from: string, commit: string): Promise<boolean> {
  if (tip === from) return false;
  if (await addsNothing(place, tip, commit)) return true;
  // Later changes to the same lines make the merge conflict, so it is tried where the work would have come in.
  const [path] = splitNul(await git(place, ["diff-tree", "-r", "-z", "--name-only", from, commit]));
  const args = ["rev-list", "--reverse", "--first-parent", `${from}..${tip}`, "--", `:(top,literal)${path}`];
  const touching = path ? (await git(place, args)).split("\n").filter(Boolean) : [];
  for (const earlier of touching.slice(0, LANDINGS_TRIED)) {
    // Work that was reverted since merges cleanly, and is unmerged again.
    if (await addsNothing(place, earlier, commit)) return (await trialMerge(place, tip, commit)).conflicts.length !== 0;
  }
  return false;
}

/**
 * The newest state that `commit` shares with `tips`. If it has merged tips that diverge, no one commit is that
 * state, so this makes their merge: on no branch, and with the same id each time.
 */
export async function sharedBase(place: GitPlace, commit: string, tips: string[]): Promise<string | null> {
  if (tips.length === 0) return null;
  if (tips.includes(commit)) return commit;
  const [newest, ...others] = (await gitOrNull(place, ["merge-base", "--all", commit, ...tips]))?.split("\n") ?? [];
  if (!newest) return null;
  let shared = newest;
  for (const other of others) {
    const merged = await trialMerge(place, shared, other);
    if (merged.conflicts.length !== 0) continue;
    const stamp = "codiva <codiva@localhost> 0 +0000";
    const links = `tree ${merged.tree}\nparent ${shared}\nparent ${other}`;
    const input = `${links}\nauthor ${stamp}\ncommitter ${stamp}\n\ncodiva diff base\n`;
    shared = await git(place, ["hash-object", "-w", "-t", "commit", "--stdin"], { input });
  }
  return shared;
}
