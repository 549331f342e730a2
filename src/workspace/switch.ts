import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inside, isCovered, parentsOf, type RawPath, readRawList } from "../git/raw-path.ts";
import { branchRef, updateRefs } from "../git/refs.ts";
import { git, gitBytes } from "../git/runner.ts";
import { copyFolder, copyItems, survey } from "./copy.ts";
import { isPlaceholder } from "./excludes.ts";
import { statOf } from "./files.ts";
import { setHead } from "./rebuild.ts";
import { OPERATION_FILES } from "./save.ts";
import { onIndexCopy, type Snapshot } from "./snapshot.ts";
import type { Workspace } from "./workspace.ts";

/** A change of a worktree from one snapshot to another. It can be stored, and run again after a crash. */
export interface Switch {
  from: string;
  to: Pick<Snapshot, "tree" | "head" | "branch" | "staged" | "merging">;
  /** Files that no snapshot holds, such as ignored ones, and that stand where `to` has its own. */
  obstacles: RawPath[];
  /** Takes the files that must make way. */
  aside: string;
  /** What an earlier switch saved, when this one reverses it: `files` that made way, and `git` state. */
  putBack?: string;
}

export async function findObstacles(workspace: Workspace, from: string, to: string): Promise<RawPath[]> {
  const list = async (filter: string): Promise<RawPath[]> => {
    const args = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", `--diff-filter=${filter}`, from, to];
    return readRawList(await gitBytes(workspace, args));
  };
  const [added, deleted] = await Promise.all([list("A"), list("D").then((paths) => new Set(paths))]);
  const obstacles = new Set<RawPath>();
  for (const path of added) {
    const blocking = parentsOf(path).find((parent) => statOf(inside(workspace.cwd, parent))?.isDirectory() === false);
    const candidate = blocking ?? path;
    if (!deleted.has(candidate) && statOf(inside(workspace.cwd, candidate))) obstacles.add(candidate);
  }
  return [...obstacles];
}

async function setAside({ cwd }: Workspace, paths: RawPath[], aside: string): Promise<void> {
  const items = await survey(cwd, paths);
  await copyItems(cwd, join(aside, "files"), items, { move: true });
  for (const path of paths) rmSync(inside(cwd, path), { recursive: true, force: true });
}

function switchFiles(workspace: Workspace, { from, to, aside }: Switch): Promise<void> {
  return onIndexCopy(workspace, "switch", async (options) => {
    await git(workspace, ["read-tree", "--reset", "-i", from], options);
    await git(workspace, ["read-tree", "--reset", "-u", "--no-recurse-submodules", to.tree], options);
    // Files that a later .gitignore hid would now count as the session's work.
    const others = readRawList(
      await gitBytes(workspace, ["ls-files", "--others", "--exclude-standard", "-z"], options),
    );
    const carried = new Set(workspace.carried);
    const isExposed = (path: RawPath): boolean =>
      !path.endsWith("/") && !isCovered(carried, path) && !isPlaceholder(workspace.cwd, path);
    await setAside(workspace, others.filter(isExposed), aside);
  });
}

export async function runSwitch(workspace: Workspace, change: Switch): Promise<void> {
  const { gitDir } = workspace;
  const { to, aside, putBack } = change;
  await setAside(workspace, change.obstacles, aside);
  await switchFiles(workspace, change);
  for (const name of OPERATION_FILES) rmSync(join(gitDir, name), { recursive: true, force: true });
  if (to.branch) await updateRefs(workspace, { [branchRef(to.branch)]: to.head });
  await setHead(workspace, to.branch, to.head);
  if (putBack && existsSync(join(putBack, "git", "index"))) {
    await copyFolder(join(putBack, "git"), gitDir, { overwrite: true });
  } else {
    await git(workspace, ["read-tree", "--reset", "-i", to.staged ?? to.head]);
    if (to.merging) writeFileSync(join(gitDir, "MERGE_HEAD"), `${to.merging}\n`);
  }
  if (putBack) await copyFolder(join(putBack, "files"), workspace.cwd, { move: true });
}
