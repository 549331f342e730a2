import { join } from "node:path";
import { firstLine } from "../../../model/text.ts";
import { resolveCommit } from "../../../platform/git/refs.ts";
import { git } from "../../../platform/git/runner.ts";
import { isPopulated, submodulePaths, submodulePlace } from "../../../platform/git/submodules.ts";
import type { Core, Operation } from "../../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../../workspaces/index.ts";
import { uncommittable } from "../../workspaces/worktree/snapshot.ts";
import type { Workspace } from "../../workspaces/worktree/workspace.ts";

const MOST_NAMED = 20;

/** The submodules that stand at a commit which the owner did not send. */
async function movedSubmodules(workspace: Workspace): Promise<string[]> {
  const moved = [];
  for (const path of (await submodulePaths(workspace)).values()) {
    const own = submodulePlace(workspace, path);
    const sent = { ...own, cwd: join(workspace.checkout, path) };
    const head = isPopulated(own) && isPopulated(sent) && (await resolveCommit(own, "HEAD"));
    if (head && !(await resolveCommit(sent, head))) moved.push(path);
  }
  return moved;
}

/** The stash, and the branches with commits that are not in HEAD, other than the base. */
async function otherRefs(workspace: Workspace, base: string | null): Promise<string[]> {
  const flags = ["--no-merged=HEAD", "--format=%(refname)"];
  const refs = (await git(workspace, ["for-each-ref", ...flags, "refs/heads", "refs/stash"])).split("\n");
  return refs.filter((ref) => ref && ref !== `refs/heads/${base}`);
}

/** Names a guest's work that no checkpoint holds. What its next turn would find again counts only if `isLast`. */
export async function whatStaysBehind(
  { sessions, workspaces, checkpoints }: Core<"sessions"> & { workspaces: Workspaces; checkpoints: Checkpoints },
  op: Operation,
  isLast: boolean,
): Promise<string[]> {
  const latest = checkpoints.latest(op.id);
  if (!latest) return [];
  const workspace = workspaces.worktree(op);
  const lists = await Promise.all([
    uncommittable(workspace, latest),
    movedSubmodules(workspace),
    isLast ? otherRefs(workspace, sessions.get(op.id).base) : [],
    isLast ? checkpoints.ignoredWork(op) : [],
  ]);
  const names = [...new Set(lists.flat())].filter((name) => !workspace.carried.includes(name));
  return names.slice(0, MOST_NAMED).map((name) => firstLine(name, 300));
}
