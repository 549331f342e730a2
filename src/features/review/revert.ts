import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { notice, refusal } from "../../i18n/errors.ts";
import { statOf } from "../../platform/files.ts";
import { git } from "../../platform/git/runner.ts";
import { changedPaths, patchBetween } from "../../platform/git/tree-changes.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Checkpoints, Rewinds, Workspaces } from "../workspaces/index.ts";
import type { Diffs, FileSpan } from "./diffs.ts";
import { type Patches, selecting } from "./patches.ts";

export interface RevertUses extends Core<"paths" | "sessions" | "logs"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  rewinds: Rewinds;
  diffs: Diffs;
  patches: Patches;
}

/** Takes back a file, or one hunk of it, in the worktree. The index stays as it is. */
export async function revert(uses: RevertUses, op: Operation, span: FileSpan, hunk?: number): Promise<void> {
  const { paths, sessions, logs, workspaces, checkpoints, rewinds, diffs, patches } = uses;
  const { id, path, from, to } = span;
  const [worktree, store] = [workspaces.worktree(op), workspaces.store(op)];
  const { file } = await diffs.find(span);
  if (file.kind === "submodule") throw refusal("reviewRevertSubmodule", { path });
  const since = await changedPaths(store, to, (await checkpoints.snapshot(op)).tree);
  if (since.has(path) || since.has(file.oldPath ?? path)) throw refusal("reviewFileMovedOn", { path });
  const returning = file.change === "deleted" ? path : hunk === undefined && file.oldPath;
  if (returning && statOf(join(worktree.cwd, returning))) throw refusal("reviewRevertBlocked", { path: returning });

  // The patch goes through a file, so that one of any size stays out of memory.
  const output = join(paths.cache, `revert-${id}.patch`);
  await mkdir(paths.cache, { recursive: true });
  try {
    if (hunk !== undefined && (file.change === "modified" || file.change === "renamed")) {
      const patch = (await patches.ofFile(span)).hunkAlone(hunk);
      if (!patch) throw refusal("reviewNoSuchHunk", { path, hunk: hunk + 1 });
      await writeFile(output, patch);
    } else await patchBetween(store, from, to, { of: selecting([file]), output });
    await rewinds.revertUndoably(op, async () => {
      await git(worktree, ["apply", "--reverse", "--whitespace=nowarn", "--no-ignore-whitespace", output]);
    });
  } finally {
    await rm(output, { force: true });
  }
  logs.notice(id, notice(hunk === undefined ? "reviewRevertedFile" : "reviewRevertedHunk", { path }));
  const what = hunk === undefined ? "your changes" : "one of your changes";
  const text = `In review, the user reverted ${what} to ${path}. Read it again before you edit it.`;
  sessions.dispatch(id, { type: "brief", text });
}
