import { join } from "node:path";
import { isWithin } from "../../../platform/files.ts";
import { hasHead, readPointer } from "../../../platform/git/layout.ts";
import { treeOf } from "../../../platform/git/objects.ts";
import { resolveCommit, updateRefs } from "../../../platform/git/refs.ts";
import { tryGit } from "../../../platform/git/runner.ts";
import { editedSubmodules, submodulePaths } from "../../../platform/git/submodules.ts";
import type { Snapshot } from "../records.ts";
import { commitEverything } from "./save.ts";
import { Snapshots } from "./snapshot.ts";
import type { Workspace } from "./workspace.ts";

/** Null unless it is checked out, with a git directory that is this worktree's alone. */
export function submoduleOf(workspace: Workspace, path: string): Workspace | null {
  const cwd = join(workspace.cwd, path);
  const gitDir = readPointer(join(cwd, ".git"));
  if (!gitDir || !isWithin(join(workspace.gitDir, "modules"), gitDir) || !hasHead(gitDir)) return null;
  const scratch = join(workspace.scratch, "submodule");
  // A submodule that took an object of the store for its own would lack it.
  return { ...workspace, cwd, gitDir, storeObjects: "", config: undefined, scratch, startCommit: "HEAD", carried: [] };
}

/** Adds the snapshots of submodules, at any depth, each kept under `ref` in its own repository. */
export async function withSubmodules<Taken extends Snapshot>(
  workspace: Workspace,
  snapshot: Taken,
  ref: string,
  which: "edited" | "all",
): Promise<Taken> {
  const paths = which === "all" ? (await submodulePaths(workspace)).values() : await editedSubmodules(workspace);
  const submodules: Record<string, Snapshot> = {};
  for (const path of paths) {
    const submodule = submoduleOf(workspace, path);
    if (!submodule) continue;
    const taken = await new Snapshots().take(submodule, async (head) => head);
    await updateRefs(submodule, { [ref]: await commitEverything(submodule, taken) });
    submodules[path] = await withSubmodules(submodule, taken, ref, which);
  }
  return Object.keys(submodules).length > 0 ? { ...snapshot, submodules } : snapshot;
}

/** What the submodule held at `snapshot`. Null if it was none then, or no longer has that commit. */
export async function submoduleAt(
  workspace: Workspace,
  submodule: Workspace,
  snapshot: Snapshot,
  path: string,
): Promise<Snapshot | null> {
  const edited = snapshot.submodules?.[path];
  const pointer = await tryGit(workspace, ["rev-parse", "-q", "--verify", `${snapshot.tree}:${path}`]);
  const commit = edited?.commit ?? pointer.stdout.toString().trim();
  if (!commit || !(await resolveCommit(submodule, commit))) return null;
  const clean = { branch: null, staged: null, merging: null, unmerged: [], nested: [] };
  return edited ?? { ...clean, commit, head: commit, tree: await treeOf(submodule, commit) };
}
