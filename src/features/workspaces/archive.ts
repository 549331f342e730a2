import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import { STATUSES } from "../../model/status.ts";
import { copyFolder } from "../../platform/copy/copy.ts";
import { logFault } from "../../platform/faults.ts";
import { namesIn, removeFolder, statOf } from "../../platform/files.ts";
import { hasHead } from "../../platform/git/layout.ts";
import type { Location } from "../../platform/git/location.ts";
import { hasLanded } from "../../platform/git/merge-tree.ts";
import { NO_CHANGES } from "../../platform/git/objects.ts";
import { branchRef, refValues, resolveCommit, updateRefs } from "../../platform/git/refs.ts";
import { countCommits } from "../../platform/git/remote.ts";
import { tryGit } from "../../platform/git/runner.ts";
import type { Unmerged } from "../../protocol/workspaces.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Branches } from "./branches.ts";
import type { Carrying } from "./carrying.ts";
import type { Checkpoints } from "./checkpoints.ts";
import type { Migration } from "./migration.ts";
import { isWhole, removeLocks } from "./own-repository.ts";
import { assertRepository, repositoryExists } from "./place.ts";
import { newStamp, type Saved } from "./records.ts";
import type { Rewinds } from "./rewinds.ts";
import type { Scripts } from "./scripts.ts";
import { refsOf } from "./store.ts";
import { isDiscarding, type UndoSteps } from "./undo-steps.ts";
import type { Workspaces } from "./workspaces.ts";
import { saveFiles } from "./worktree/save.ts";
import { uncommittable } from "./worktree/snapshot.ts";
import { fillIn, setHead, writeUncommitted } from "./worktree/switch.ts";

type Leaving = Pick<Saved, "status" | "remove">;

/** A worktree is renamed to this before it is deleted, so that it is either whole or gone. */
const trashOf = (worktree: string): string => join(dirname(worktree), `.removed-${basename(worktree)}`);

/** Gives up worktrees with all their contents saved, brings them back, and mends those that were broken. */
export class Archive {
  /** What runs in a worktree, by session. Each is ended before that worktree is saved and removed. */
  readonly occupants = new Map<string, () => Promise<void>>();

  constructor(
    private readonly uses: Core<"sessions" | "logs"> & {
      workspaces: Workspaces;
      branches: Branches;
      checkpoints: Checkpoints;
      carrying: Carrying;
      scripts: Scripts;
      rewinds: Rewinds;
      undoSteps: UndoSteps;
      migration: Migration;
    },
  ) {}

  /** What the session holds that its base does not. A nested repository counts as one file. */
  async unmerged(scope: Scope): Promise<Unmerged> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const session = sessions.get(scope.id);
    if (session.status === "merged") return { commits: 0, diff: NO_CHANGES };
    const canLook = workspaces.has(scope.id) && !workspaces.breakageOf(scope.id) && (await this.#isSound(scope));
    const state = canLook ? await checkpoints.measure(scope) : checkpoints.latest(scope.id);
    if (!state || !repositoryExists(session.repo)) return { commits: 0, diff: state?.diff ?? NO_CHANGES };
    const place = canLook ? workspaces.worktree(scope) : workspaces.store(scope);
    const tips = state.diff.files > 0 ? await checkpoints.baseTips(scope) : [];
    const landed = await Promise.all(
      tips.map((tip) => hasLanded(workspaces.store(scope), tip, state.base, state.commit)),
    );
    const [head, diff] = landed.includes(true) ? [`^${state.head}`, NO_CHANGES] : [state.head, state.diff];
    const own = [head, branchRef(session.branch), `^${state.base}`];
    const commits = await countCommits(place, ["--ignore-missing", ...own]);
    const hidden = canLook ? await uncommittable(workspaces.worktree(scope), state) : state.nested;
    return { commits, diff: { ...diff, files: diff.files + hidden.length } };
  }

  /** Whether giving the session up would put away anything: commits, changed files or ignored ones. */
  async holdsWork(scope: Scope): Promise<boolean> {
    const { workspaces, checkpoints } = this.uses;
    const { commits, diff } = await this.unmerged(scope);
    if (commits + diff.files > 0) return true;
    if (!workspaces.has(scope.id) || workspaces.breakageOf(scope.id)) return false;
    return (await checkpoints.ignoredWork(scope)).length > 0;
  }

  /** Saves all that the session made, and removes its worktree. Its agent must be stopped. */
  async archive(op: Operation, status: Leaving["status"], { remove = false } = {}): Promise<void> {
    const { sessions, logs, workspaces, checkpoints, scripts } = this.uses;
    const { id } = op;
    await this.occupants.get(id)?.();
    const hasRepository = repositoryExists(sessions.get(id).repo);
    if (hasRepository) await this.finishHalfDone(op);
    const record = workspaces.records.get(id);
    if (record?.phase !== "present") return this.#markArchived(id, { status, remove });
    if (!hasRepository) {
      workspaces.amend(id, { phase: "left" });
      logs.notice(id, notice("worktreeLeft", { path: record.path }), { level: "warning" });
      return this.#markArchived(id, { status, remove });
    }
    if (await this.#isBroken(op)) await this.#mend(op);

    if (status === "merged") await scripts.notePostMerge(op);
    const { snapshot } = await checkpoints.saveEverything(op);
    const folder = join(workspaces.savedFolderOf(id), "worktree");
    // `teardown` could write into a file, and so into a hard link to it.
    const mayLink = !scripts.command(id, "teardown");
    await saveFiles(workspaces.worktree(op), workspaces.records.get(id) ?? record, folder, mayLink);
    // A merged session's diff is empty by now, and its row should still say what it changed.
    if (status === "discarded") await checkpoints.now(op, snapshot);
    const saved = { status, remove, snapshot, port: sessions.get(id).port, folder };
    workspaces.amend(id, { phase: "removing", saved });
    await scripts.tearDown(op, snapshot);
    await this.#remove(op, saved);
  }

  /** Whether `restore` has anything to do. */
  async needsRestoring(scope: Scope): Promise<boolean> {
    const { sessions, workspaces } = this.uses;
    if (!isLive(sessions.get(scope.id))) return true;
    return workspaces.has(scope.id) && (workspaces.breakageOf(scope.id) !== null || (await this.#isBroken(scope)));
  }

  /** Brings back a discarded, removed or merged session, or mends a broken worktree. Any other is left as it is. */
  async restore(op: Operation): Promise<void> {
    const { sessions, logs, workspaces, checkpoints, carrying, undoSteps } = this.uses;
    const { id } = op;
    if (!(await this.needsRestoring(op))) return;
    assertRepository(sessions.get(id));
    await this.finishHalfDone(op);
    const record = workspaces.records.get(id);
    if (record?.phase === "gone" && record.saved) {
      const isTaken = statOf(record.path) && (!statOf(record.path)?.isDirectory() || namesIn(record.path).length > 0);
      if (isTaken) throw refusal("worktreePathTaken", { path: record.path });
      await this.#writeWorktree(op, record.saved).catch(async (error) => {
        // The saved files are still whole, as after a disk that filled up.
        await removeFolder(record.path);
        workspaces.amend(id, { phase: "gone" });
        throw error;
      });
      await this.#markRestored(op, record.saved);
    } else if (record) {
      workspaces.amend(id, { phase: "present" });
      if (await this.#isBroken(op)) await this.#mend(op);
    }
    sessions.dispatch(id, { type: "restore" });
    workspaces.update(id, { worktree: record?.path ?? null });
    sessions.update(id, { removedAt: null });
    this.#forgetBreakage(id);
    undoSteps.forget(sessions.get(id).repo, id, isDiscarding);
    logs.notice(id, notice("sessionRestored"));
    if (!record) return;
    // The work is back whatever becomes of these, and the next turn tries them again.
    const warn = (fault: unknown): void => void logs.notice(id, noticeOf(fault), { level: "warning" });
    if (workspaces.records.get(id)?.copies === null && !sessions.get(id).runsOn)
      await carrying.complete(op).catch(warn);
    await checkpoints.now(op).catch(warn);
  }

  /** If `location` is the session's repository in a new place, moves the session there. */
  async follow(op: Operation, { repo, checkout }: Location): Promise<void> {
    const { sessions, workspaces, branches, undoSteps } = this.uses;
    const { id, env } = op;
    const { repo: former, startCommit } = sessions.get(id);
    const record = workspaces.records.get(id);
    const there = { cwd: checkout, env };
    const known = [startCommit, this.uses.checkpoints.at(id, 0)?.base].flatMap((commit) => commit ?? []);
    const [commit] = (await Promise.all(known.map((one) => resolveCommit(there, one)))).filter((one) => one !== null);
    if (!record || !commit) return;

    const [from, to] = [workspaces.storeOf(former), workspaces.storeOf(repo)];
    from.open(commit);
    to.open(commit);
    await to.takeOver(from);
    await copyFolder(join(from.gitDir, "lfs"), join(to.gitDir, "lfs"), { move: true });
    await updateRefs(to.place(env), Object.fromEntries(await refValues(from.place(env), [refsOf(id)])));
    for (const step of undoSteps.list(former).filter(({ ids }) => ids.includes(id))) {
      const moved = undoSteps.list(repo).find(({ key }) => key === step.key)?.ids ?? [];
      undoSteps.record(repo, { ...step, ids: [...moved, id] });
    }
    undoSteps.forget(former, id, () => true);
    // A worktree inside the repository moved with it.
    const path = record.path.startsWith(`${former}/`) ? repo + record.path.slice(former.length) : record.path;
    workspaces.amend(id, { path });
    workspaces.update(id, { repo, checkout, ...(sessions.get(id).worktree && { worktree: path }) });
    await this.uses.migration.run(env);
    if (workspaces.has(id) && isWhole(workspaces.recorded(op))) await branches.writeRepository(op, commit);
    this.#forgetBreakage(id);
  }

  /** A turn, a merge or a discard that met the broken worktree says so too, and would still ask for a restore. */
  #forgetBreakage(id: string): void {
    const { sessions, workspaces } = this.uses;
    for (const source of ["turn", "history", "landing"] as const) {
      const code = sessions.get(id).problems[source]?.code;
      if (code === "worktreeBroken" || code === "repositoryGone") sessions.setProblem(id, source, null);
    }
    sessions.setProblem(id, "workspace", workspaces.breakageOf(id));
  }

  /** Finishes or takes back whatever a crash or a failure cut short. */
  async finishHalfDone(op: Operation): Promise<void> {
    const { workspaces, rewinds } = this.uses;
    const record = workspaces.records.get(op.id);
    if (!record) return;
    const { phase, saved, switching } = record;
    if (phase === "adding") {
      // No agent has worked there yet, and the user's repository has nothing of it.
      for (const folder of [record.path, record.gitDir]) await removeFolder(folder);
      workspaces.records.delete(op.id);
    } else if (phase === "removing" && saved) await this.#remove(op, saved);
    else if (phase === "restoring" && saved) await this.#rebuild(op, saved);
    else if (record.mending) await this.#mend(op);
    else if (switching) await rewinds.finish(op, switching);
  }

  /** Deletes all that is kept of a session, but for what the store holds of it, which `Store.compact` frees. */
  async erase({ id, env }: Operation): Promise<void> {
    const { sessions, workspaces, migration } = this.uses;
    await migration.run(env);
    const record = workspaces.records.get(id);
    const store = workspaces.storeOf(sessions.get(id).repo);
    if (existsSync(store.gitDir)) {
      const refs = await refValues(store.place(env), [refsOf(id)]);
      await updateRefs(store.place(env), Object.fromEntries([...refs.keys()].map((name) => [name, null])));
    }
    const own = record ? [record.gitDir, trashOf(record.path)] : [];
    for (const folder of [...own, workspaces.savedFolderOf(id), workspaces.scratchOf(id)]) await removeFolder(folder);
  }

  #markArchived(id: string, { status, remove }: Leaving): void {
    const { sessions, workspaces, checkpoints } = this.uses;
    if (!STATUSES[sessions.get(id).status].archived) sessions.dispatch(id, { type: "archive", status });
    sessions.setProblem(id, "workspace", null);
    workspaces.update(id, { worktree: null, port: null });
    if (remove) sessions.update(id, { removedAt: Date.now() });
    checkpoints.forget(id);
  }

  /** Removes a worktree whose contents are saved. If it cannot be moved away, all of it is put back. */
  async #remove(stoppable: Operation, saved: Saved): Promise<void> {
    const { logs, workspaces, branches } = this.uses;
    // A stop may have ended `teardown`, and what is left cannot hang.
    const op = { ...stoppable, signal: new AbortController().signal };
    const { cwd, scratch } = workspaces.recorded(op);
    try {
      await removeFolder(trashOf(cwd));
      if (statOf(cwd)) renameSync(cwd, trashOf(cwd));
    } catch (error) {
      for (const name of namesIn(cwd)) await removeFolder(join(cwd, name));
      await this.#rebuild(op, saved);
      throw error;
    }
    await branches.withdraw(op).catch((error) => logs.notice(op.id, noticeOf(error), { level: "warning" }));
    for (const folder of [trashOf(cwd), join(scratch, "index")]) await removeFolder(folder).catch(logFault);
    this.#markArchived(op.id, saved);
    workspaces.amend(op.id, { phase: "gone" });
  }

  async #rebuild(op: Operation, saved: Saved): Promise<void> {
    await this.#writeWorktree(op, saved);
    await this.#markRestored(op, saved);
  }

  /** Makes the worktree again from what was saved. It overwrites nothing, so it can go on after a crash. */
  async #writeWorktree(op: Operation, { snapshot, folder }: Saved): Promise<void> {
    const { sessions, workspaces, branches } = this.uses;
    const { id } = op;
    const workspace = workspaces.recorded(op);
    workspaces.storeOf(sessions.get(id).repo).open(snapshot.head);
    if (!(await resolveCommit(workspaces.store(op), snapshot.commit)))
      throw refusal("savedWorkMissing", { id, folder });
    workspaces.amend(id, { phase: "restoring" });
    removeLocks(workspace.gitDir, 0);
    await branches.writeRepository(op, snapshot.head);
    await branches.reclaim(op);
    await copyFolder(join(folder, "files"), workspace.cwd, { move: true });
    await fillIn(workspace, snapshot.tree);
    await branches.publish(op, snapshot);
  }

  /** Opens the session. It then needs its worktree, so a failure here is not taken back: `finishHalfDone` goes on. */
  async #markRestored(op: Operation, { port, folder }: Saved): Promise<void> {
    const { sessions, workspaces } = this.uses;
    const { id } = op;
    const worktree = workspaces.recorded(op).cwd;
    workspaces.update(id, { worktree, port: sessions.get(id).port ?? workspaces.newPorts(port) });
    sessions.update(id, { removedAt: null });
    sessions.dispatch(id, { type: "restore" });
    workspaces.amend(id, { phase: "present", saved: undefined, carrying: [], copies: null, setUp: false });
    await removeFolder(folder).catch(logFault);
  }

  async #isBroken(scope: Scope): Promise<boolean> {
    return !isWhole(this.uses.workspaces.recorded(scope)) || !(await this.#isSound(scope));
  }

  /** Git can read the refs and the index, and has all that HEAD reaches. */
  async #isSound(scope: Scope): Promise<boolean> {
    const workspace = this.uses.workspaces.recorded(scope);
    const known = this.uses.checkpoints.latest(scope.id)?.commit ?? workspace.startCommit;
    const selection = ["--ignore-missing", "--indexed-objects", "HEAD", `^${known}`];
    const flags = ["--quiet", "--objects", "--missing=allow-promisor"];
    const walk = await tryGit(workspace, ["rev-list", ...flags, ...selection, "--"]);
    return walk.code === 0 && (await tryGit(workspace, ["for-each-ref", "--format=%(objecttype)"])).code === 0;
  }

  /** Makes whole a worktree that was deleted or broken. What it lacks comes from the last checkpoint. */
  async #mend(op: Operation): Promise<void> {
    const { sessions, workspaces, branches, checkpoints } = this.uses;
    const { id } = op;
    const workspace = workspaces.recorded(op);
    const { cwd, gitDir } = workspace;
    if (statOf(cwd)?.isDirectory() === false) throw refusal("worktreePathTaken", { path: cwd });
    workspaces.amend(id, { mending: true });
    const checkpoint = checkpoints.latest(id);
    const tip = checkpoint?.head ?? workspace.startCommit;
    if (statOf(join(cwd, ".git"))?.isDirectory()) await this.#setAside(id, join(cwd, ".git"));
    const hadHead = hasHead(gitDir);
    await branches.writeRepository(op, tip);
    if (await this.#isBroken(op)) {
      await this.#setAside(id, gitDir);
      await branches.writeRepository(op, tip);
    }
    // Commits made since the checkpoint are newer than it is.
    const { branch } = sessions.get(id);
    const found = (hadHead || checkpoint?.branch === branch) && (await resolveCommit(workspace, "HEAD"));
    if (!found) await setHead(workspace, branch, tip);
    const head = found || tip;
    // The checkpoint's uncommitted work fits only the commit that it was made on.
    const uncommitted = head === checkpoint?.head ? checkpoint.tree : null;
    await fillIn(workspace, uncommitted ?? head);
    if (uncommitted) await writeUncommitted(workspace, head, uncommitted);
    checkpoints.forget(id);
    workspaces.amend(id, { copies: null, setUp: false, mending: undefined });
    this.#forgetBreakage(id);
  }

  async #setAside(id: string, gitDir: string): Promise<void> {
    const path = join(this.uses.workspaces.savedFolderOf(id), `git-${newStamp()}`);
    mkdirSync(dirname(path), { recursive: true });
    await copyFolder(gitDir, path, { move: true });
    await removeFolder(gitDir);
    this.uses.logs.notice(id, notice("repositorySetAside", { path }), { level: "warning" });
  }
}
