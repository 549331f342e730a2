import { existsSync } from "node:fs";
import { join } from "node:path";
import { resolveCommit } from "../git/refs.ts";
import { git } from "../git/runner.ts";
import { SUBMODULE_MODE, type TreeChange } from "../git/tree-changes.ts";
import type { Place } from "../system/process.ts";

/** A commit made inside a session's submodule exists only there, so the checkout's copy must get it before it lands. */
export async function handOverSubmoduleCommits(
  checkout: Place,
  worktree: string,
  changes: TreeChange[],
): Promise<void> {
  for (const { path, newMode, newBlob: commit } of changes) {
    if (newMode !== SUBMODULE_MODE) continue;
    const [source, target] = [join(worktree, path), { cwd: join(checkout.cwd, path), env: checkout.env }];
    if (![source, target.cwd].every((folder) => existsSync(join(folder, ".git")))) continue;
    if ((await resolveCommit(target, commit)) || !(await resolveCommit({ ...target, cwd: source }, commit))) continue;
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await git(target, ["fetch", ...flags, source, `${commit}:refs/codiva/landed/${commit}`]);
  }
}
