import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../../model/limits.ts";
import { firstLine } from "../../../model/text.ts";
import { copyItems, type Skip, sizeOf, survey } from "../../../platform/copy/copy.ts";
import type { Item } from "../../../platform/copy/copy-batch.ts";
import { namesIn, removeFolder } from "../../../platform/files.ts";
import { toRaw } from "../../../platform/git/raw-path.ts";
import { refValues, resolveCommit, updateRefs } from "../../../platform/git/refs.ts";
import { git, gitBytes } from "../../../platform/git/runner.ts";
import { isPopulated, submodulePaths, submodulePlace } from "../../../platform/git/submodules.ts";
import { run } from "../../../platform/process.ts";
import type { Core, Operation } from "../../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../../workspaces/index.ts";
import {
  isCompilerLitter,
  isDependencyFolder,
  isGenerated,
  isMarked,
  isVirtualenv,
} from "../../workspaces/worktree/generated.ts";
import { commitEverything } from "../../workspaces/worktree/save.ts";
import { Snapshots, uncommittable } from "../../workspaces/worktree/snapshot.ts";
import { submoduleOf } from "../../workspaces/worktree/submodule-states.ts";
import type { Workspace } from "../../workspaces/worktree/workspace.ts";
import { TRANSFER_TIMEOUT_MS } from "../files.ts";

/** The names as the owner is told them. */
export const inShort = (names: string[]): string[] => names.map((name) => firstLine(name, 300));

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
  return [...new Set(lists.flat())].filter((name) => !workspace.carried.includes(name));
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

/** A small `out` or `build` may be work, such as a report. A larger one is taken for what the next build makes again. */
const SMALL_BUILD_BYTES = 16 * 2 ** 20;
/** What tar adds for each file at most, with a long name. */
const HEADER_BYTES = 6 * 1024;

const isInstalled: Skip = (path, names) =>
  isDependencyFolder(path) || isVirtualenv(names) || isMarked(names) || isCompilerLitter(path);

async function workUnder(workspace: Workspace, name: string): Promise<Item[]> {
  const find = (skip: Skip): Promise<Item[]> => survey(workspace.cwd, [toRaw(name)], skip);
  const all = await find(isInstalled);
  const unbuilt = await find((path, names) => isInstalled(path, names) || isGenerated(path, names));
  return sizeOf(all) - sizeOf(unbuilt) <= SMALL_BUILD_BYTES ? all : unbuilt;
}

/** Puts what `names` stand for into `folder`, as far as the owner takes it, and returns the names that it has. */
async function gather(workspace: Workspace, names: string[], folder: string): Promise<string[]> {
  // Data that cannot be compressed grows a little.
  let room = LIMITS.incomingBytes * 0.99;
  const addBundle = async (path: string, repository: Workspace, known: string[]): Promise<void> => {
    room -= await Bun.write(join(folder, path), await bundleOf(repository, known));
  };
  const gathered = new Set(names.filter((name) => name.startsWith("refs/")));
  if (gathered.size > 0) await addBundle("repository.bundle", workspace, ["HEAD"]);
  const entries = [];
  for (const name of names.filter((one) => !gathered.has(one))) {
    const submodule = submoduleOf(workspace, name);
    if (submodule) {
      const sent = await refValues({ cwd: join(workspace.checkout, name), env: workspace.env }, ["refs"]);
      await addBundle(`submodules/${name}.bundle`, submodule, [...sent.values()]);
      gathered.add(name);
    } else {
      const items = await workUnder(workspace, name);
      entries.push({ name, items, bytes: sizeOf(items) + items.length * HEADER_BYTES });
    }
  }
  // The smallest go first, so that one huge folder does not take the room of all the others.
  for (const { name, items, bytes } of entries.sort((one, other) => one.bytes - other.bytes)) {
    if (bytes > room || items.every(({ kind }) => kind === "folder")) continue;
    room -= bytes;
    await copyItems(workspace.cwd, join(folder, "files"), items, { move: true });
    gathered.add(name);
  }
  return names.filter((name) => gathered.has(name));
}

/** Writes what `names` stand for into a tar.gz, and returns those that it holds. Dependencies and large builds stay out. */
export async function packWhatStays(workspace: Workspace, names: string[], file: string): Promise<string[]> {
  const folder = await mkdtemp(`${file}-`);
  try {
    const packed = await gather(workspace, names, folder);
    if (packed.length === 0) return [];
    const options = { cwd: folder, env: workspace.env, timeoutMs: TRANSFER_TIMEOUT_MS };
    const { code, stderr } = await run(["tar", "-czf", file, ...namesIn(folder)], options);
    if (code !== 0) throw new Error(stderr);
    return packed;
  } finally {
    await removeFolder(folder);
  }
}
