import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { notice, refusal } from "../../i18n/errors.ts";
import { copyFolder } from "../../platform/copy/copy.ts";
import { namesIn, removeFolder } from "../../platform/files.ts";
import { contains } from "../../platform/git/history.ts";
import { inside } from "../../platform/git/raw-path.ts";
import { branchRef, refValues, resolveCommit, updateRefs } from "../../platform/git/refs.ts";
import { trackingRef } from "../../platform/git/remote.ts";
import { git, gitBytes, tryGit } from "../../platform/git/runner.ts";
import { differingFiles } from "../../platform/git/tree-changes.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { assertUnlocked } from "./own-repository.ts";
import { type Checkpoint, newStamp, Snapshot, type Switch } from "./records.ts";
import { refsOf } from "./store.ts";
import type { UndoSteps } from "./undo-steps.ts";
import type { Workspaces } from "./workspaces.ts";
import { saveOperation } from "./worktree/save.ts";
import { onIndexCopy } from "./worktree/snapshot.ts";
import { withSubmodules } from "./worktree/submodule-states.ts";
import {
  keepExactly,
  planSwitch,
  repositoriesOnlyIn,
  takeBackFiles,
  writeFiles,
  writeGitState,
} from "./worktree/switch.ts";
import type { Workspace } from "./worktree/workspace.ts";

const RewindStep = z.object({
  snapshot: Snapshot,
  branchTip: z.nullable(z.string()),
  /** Holds the files that made way, and the index. */
  folder: z.string(),
  /** The tree that the rewind left. */
  result: z.string(),
});

/** The trees on either side of a revert, and where the files that it replaced are kept. */
export const RevertStep = z.object({
  before: z.string(),
  after: z.nullable(z.string()),
  folder: z.optional(z.string()),
});

/** The worktree as it was before a change, saved in the store under `commit`. */
type Present = Omit<z.infer<typeof RewindStep>, "result"> & { commit: string };

/** `tree` with the change between `from` and `to` made to it. Null if that does not apply. */
export function applyChange(workspace: Workspace, tree: string, from: string, to: string): Promise<string | null> {
  return onIndexCopy(workspace, async (options) => {
    const input = await gitBytes(workspace, ["diff-tree", "-r", "--patch", "--binary", "--full-index", from, to]);
    await git(workspace, ["read-tree", "--reset", "-i", tree], options);
    const { code } = await tryGit(workspace, ["apply", "--cached", "--whitespace=nowarn"], { ...options, input });
    return code === 0 ? git(workspace, ["write-tree"], options) : null;
  });
}

/** Takes a worktree to an earlier state, and back again. */
export class Rewinds {
  constructor(
    private readonly uses: Core<"sessions" | "logs"> & {
      workspaces: Workspaces;
      checkpoints: Checkpoints;
      undoSteps: UndoSteps;
    },
  ) {}

  async rewind(op: Operation, turn: number): Promise<void> {
    const { sessions, logs, workspaces, checkpoints, undoSteps } = this.uses;
    const { id } = op;
    const { repo } = sessions.get(id);
    const checkpoint = checkpoints.at(id, turn);
    if (!checkpoint)
      throw refusal("noSuchCheckpoint", { turn, turns: checkpoints.list(id).map((one) => String(one.turn)) });
    const present = await this.#keepPresent(op);
    await saveOperation(workspaces.worktree(op), join(present.folder, "git"));
    const to = await this.#targetOf(op, checkpoint, present.snapshot);
    const key = undoSteps.record(repo, { kind: "rewind", ids: [id], data: { ...present, result: to.tree } });
    const point = turn === 0 ? "at the start of this session" : `after turn ${turn} of this session`;
    const news = `The user rewound the worktree: its files are as they were ${point}, and later changes are gone, except in files that git ignores.`;
    await this.#switchTo(op, present, to, {
      news,
      ifUnchanged: () => undoSteps.forget(repo, id, (step) => step.key === key),
    });
    logs.notice(id, notice("rewound", { turn, id }));
  }

  async undoRewind(op: Operation, data: unknown): Promise<void> {
    const { sessions, logs, workspaces } = this.uses;
    const step = RewindStep.parse(data);
    const { branch } = sessions.get(op.id);
    const present = await this.#keepPresent(op);
    const news = "The user undid the rewind: the files are again as they were just before it.";
    await this.#switchTo(op, present, step.snapshot, { news, putBack: step.folder });
    if (step.snapshot.branch !== branch)
      await updateRefs(workspaces.worktree(op), { [branchRef(branch)]: step.branchTip });
    rmSync(join(step.folder, "git"), { recursive: true, force: true });
    const hasMovedOn = present.snapshot.tree !== step.result;
    logs.notice(
      op.id,
      hasMovedOn ? notice("rewindUndoneKeeping", { ref: present.commit.slice(0, 12) }) : notice("rewindUndone"),
    );
  }

  /** Runs a job that reverts some of the session's changes, as a step that `undo` reverses. */
  async revertUndoably(op: Operation, job: () => Promise<void>): Promise<void> {
    const { sessions, workspaces, checkpoints, undoSteps } = this.uses;
    const workspace = workspaces.worktree(op);
    const { snapshot, folder } = await this.#keepPresent(op);
    const before = snapshot.tree;
    const { repo } = sessions.get(op.id);
    const record = (after: string | null, key?: string): string =>
      undoSteps.record(repo, { kind: "revert", ids: [op.id], data: { before, after, folder }, key });
    const changed = await differingFiles(workspace, await checkpoints.diffBase(op, snapshot.commit), before, "d");
    await keepExactly(workspace, changed, folder);
    const key = record(null);
    try {
      await job();
    } finally {
      const after = (await this.#keepPresent(op)).snapshot.tree;
      const reverted = new Set(await differingFiles(workspace, before, after, "a"));
      for (const path of changed) if (!reverted.has(path)) rmSync(inside(join(folder, "exact"), path), { force: true });
      record(after, key);
      await checkpoints.now(op);
    }
  }

  /** Makes the reverted change again, and keeps whatever has been done since. */
  async undoRevert(op: Operation, data: unknown): Promise<void> {
    const { before, after, folder } = RevertStep.parse(data);
    const workspace = this.uses.workspaces.worktree(op);
    const present = await this.#keepPresent(op);
    const from = after ?? present.snapshot.tree;
    const tree =
      from === present.snapshot.tree ? before : await applyChange(workspace, present.snapshot.tree, from, before);
    if (!tree) throw refusal("revertOvertaken", { id: op.id });
    const putBack = `${present.folder}-back`;
    await saveOperation(workspace, join(putBack, "git"));
    // A file that comes out as it was gets its exact bytes and mode back.
    const unlike = new Set(await differingFiles(workspace, before, tree, "ADMT"));
    if (folder && after)
      await copyFolder(join(folder, "exact"), join(putBack, "exact"), { move: true }, (path) => unlike.has(path));
    const news = "The user undid their revert: the change that they had taken out is back.";
    await this.#switchTo(op, present, { ...present.snapshot, tree }, { news, putBack });
    await removeFolder(putBack);
    this.uses.logs.notice(op.id, notice("revertUndone"));
  }

  /** Finishes a switch that a crash cut short. */
  async finish(op: Operation, switching: Switch): Promise<void> {
    const { workspaces, checkpoints } = this.uses;
    const workspace = workspaces.worktree(op);
    // The user may have changed the files since. If this fails again, it must not block the session for ever.
    workspaces.amend(op.id, { switching: undefined });
    await this.#keepPresent(op);
    workspaces.amend(op.id, { switching });
    try {
      await writeFiles(workspace, switching);
      await writeGitState(workspace, switching);
    } finally {
      workspaces.amend(op.id, { switching: undefined });
    }
    this.#brief(op.id, "The user took the worktree's files to another state.");
    await checkpoints.now(op);
  }

  async #keepPresent(op: Operation): Promise<Present> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const workspace = workspaces.worktree(op);
    const stamp = newStamp();
    const { snapshot, commit } = await checkpoints.saveEverything(op, `saved/${stamp}`);
    return {
      snapshot: await withSubmodules(workspace, snapshot, `${refsOf(op.id)}/saved/${stamp}`, "all"),
      branchTip: await resolveCommit(workspace, branchRef(sessions.get(op.id).branch)),
      folder: join(workspaces.savedFolderOf(op.id), stamp),
      commit,
    };
  }

  /** The branch goes back with the files, unless that would drop commits that were pushed. */
  async #targetOf(op: Operation, checkpoint: Checkpoint, present: Snapshot): Promise<Snapshot> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const workspace = workspaces.worktree(op);
    const remote = trackingRef("*", sessions.get(op.id).branch);
    let dropsPushed = false;
    for (const place of [workspace, workspaces.repository(op)]) {
      for (const pushed of (await refValues(place, [remote])).values())
        dropsPushed ||= !(await contains(workspace, checkpoint.head, pushed));
    }
    // After a sync it must go back all the same, or the old files would undo what came from upstream.
    if (
      dropsPushed &&
      (await checkpoints.diffBase(op, present.head)) === (await checkpoints.diffBase(op, checkpoint.commit))
    ) {
      return { ...checkpoint, head: present.head, branch: present.branch, staged: null, merging: null };
    }
    const { staged } = checkpoint;
    const isKept = staged && (await tryGit(workspace, ["cat-file", "-e", staged])).code === 0;
    return { ...checkpoint, staged: isKept ? staged : null };
  }

  /** `news` is what the agent is told. `ifUnchanged` is called after a failure that left the worktree as it was. */
  async #switchTo(
    op: Operation,
    { snapshot, folder }: Present,
    to: Snapshot,
    { news, putBack, ifUnchanged }: { news: string; putBack?: string; ifUnchanged?: () => void },
  ): Promise<void> {
    const { logs, workspaces, checkpoints } = this.uses;
    const { id } = op;
    const workspace = workspaces.worktree(op);
    let switching: Switch | undefined;
    try {
      assertUnlocked(workspace);
      switching = await planSwitch(workspace, snapshot, to, { aside: folder, putBack });
      workspaces.amend(id, { switching });
      await writeFiles(workspace, switching);
    } catch (error) {
      if (switching) await takeBackFiles(workspace, switching);
      workspaces.amend(id, { switching: undefined });
      ifUnchanged?.();
      throw error;
    }
    await writeGitState({ ...workspace, signal: undefined }, switching);
    workspaces.amend(id, { switching: undefined });
    this.#brief(id, news);
    await this.#returnRepositories(op, await repositoriesOnlyIn(workspace, to, snapshot));
    const paths = await repositoriesOnlyIn(workspace, snapshot, to);
    if (paths.length > 0) logs.notice(id, notice("repositoriesSetAside", { paths, folder: join(folder, "files") }));
    await checkpoints.now(op);
  }

  /** No tree holds a repository's files, so one that an earlier rewind set aside is copied back from there. */
  async #returnRepositories(op: Operation, paths: string[]): Promise<void> {
    const { cwd } = this.uses.workspaces.worktree(op);
    const saved = this.uses.workspaces.savedFolderOf(op.id);
    for (const path of paths.filter((one) => !existsSync(join(cwd, one, ".git")))) {
      const copies = namesIn(saved)
        .sort()
        .map((name) => join(saved, name, "files", path));
      const newest = copies.findLast((copy) => existsSync(join(copy, ".git")));
      if (newest) await copyFolder(newest, join(cwd, path));
    }
  }

  #brief(id: string, text: string): void {
    this.uses.sessions.dispatch(id, { type: "brief", text: `${text} Read a file again before you rely on it.` });
  }
}
