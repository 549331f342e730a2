import { type GitPlace, splitNul, tryGit } from "./runner.ts";

/** The first git whose `merge-tree` takes many merges on stdin. */
export const MERGE_TREE_SINCE = "2.39";

/**
 * The paths on which each pair of commits would conflict, found without any working tree.
 * Null where git cannot tell, as one that is too old.
 */
export async function conflictsOfPairs(
  place: GitPlace,
  pairs: readonly (readonly [string, string])[],
): Promise<string[][] | null> {
  if (pairs.length === 0) return [];
  const { code, stdout } = await tryGit(
    place,
    ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"],
    { input: pairs.map((pair) => `${pair.join(" ")}\n`).join("") },
  );
  if (code !== 0) return null;
  // Each merge prints its status, its tree, the conflicted paths and an empty field.
  return stdout
    .toString()
    .split("\0\0", pairs.length)
    .map((merge) => splitNul(merge).slice(2));
}
