import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../../model/limits.ts";
import { firstLine } from "../../../model/text.ts";
import { type Skip, sizeOf, survey } from "../../../platform/copy/copy.ts";
import { fromRaw, inside, toRaw } from "../../../platform/git/raw-path.ts";
import { refValues, resolveCommit, updateRefs } from "../../../platform/git/refs.ts";
import { git, gitBytes } from "../../../platform/git/runner.ts";
import { isPopulated, submodulePaths, submodulePlace } from "../../../platform/git/submodules.ts";
import type { Core, Operation } from "../../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../../workspaces/index.ts";
import { isDependencyFolder, isGenerated, isVirtualenv } from "../../workspaces/worktree/generated.ts";
import { commitEverything } from "../../workspaces/worktree/save.ts";
import { Snapshots, uncommittable } from "../../workspaces/worktree/snapshot.ts";
import { submoduleOf } from "../../workspaces/worktree/submodule-states.ts";
import type { Workspace } from "../../workspaces/worktree/workspace.ts";

const MOST_NAMED = 200;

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

const LEFT_REF = "refs/codiva/left";

/** All that a repository holds beyond `known`, as a git bundle. `LEFT_REF` reaches its edits and every stash. */
async function bundleOf(repository: Workspace, known: string[]): Promise<Buffer> {
  const snapshot = await new Snapshots().take(repository, async (head) => head);
  await updateRefs(repository, { [LEFT_REF]: await commitEverything(repository, snapshot) });
  const refs = [LEFT_REF, "HEAD", "--branches", "--glob=refs/stas[h]", "--ignore-missing", "--not", ...known];
  return gitBytes(repository, ["bundle", "create", "--quiet", "-", ...refs]).finally(() =>
    updateRefs(repository, { [LEFT_REF]: null }),
  );
}

/** Writes what `names` stand for into a tar.gz, and returns those that it holds. Dependencies and builds stay out. */
export async function packWhatStays(workspace: Workspace, names: string[], file: string): Promise<string[]> {
  const contents: Record<string, Uint8Array> = {};
  const packed = names.filter((name) => name.startsWith("refs/"));
  if (packed.length > 0) contents["repository.bundle"] = await bundleOf(workspace, ["HEAD"]);
  let room = LIMITS.leftBehindBytes;
  for (const name of names.filter((one) => !one.startsWith("refs/"))) {
    const submodule = submoduleOf(workspace, name);
    if (submodule) {
      const sent = await refValues({ cwd: join(workspace.checkout, name), env: workspace.env }, ["refs"]);
      contents[`submodules/${name}.bundle`] = await bundleOf(submodule, [...sent.values()]);
    } else {
      const skip: Skip = (path, inner) => isDependencyFolder(path) || isGenerated(path, inner) || isVirtualenv(inner);
      const files = (await survey(workspace.cwd, [toRaw(name)], skip)).filter(({ kind }) => kind === "file");
      if (files.length === 0 || sizeOf(files) > room) continue;
      room -= sizeOf(files);
      for (const { path } of files) contents[`files/${fromRaw(path)}`] = await readFile(inside(workspace.cwd, path));
    }
    packed.push(name);
  }
  if (packed.length > 0) await Bun.write(file, await new Bun.Archive(contents, { compress: "gzip" }).bytes());
  return packed;
}
