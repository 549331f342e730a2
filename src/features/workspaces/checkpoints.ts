import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { CodedError, hasCode, messageOf, notice } from "../../i18n/errors.ts";
import type { Session } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { Emitter } from "../../platform/emitter.ts";
import { background, logFault } from "../../platform/faults.ts";
import { statOf } from "../../platform/files.ts";
import { contains } from "../../platform/git/history.ts";
import { sharedBase } from "../../platform/git/merge-tree.ts";
import { diffSize, NO_CHANGES, treeOf } from "../../platform/git/objects.ts";
import { fromRaw } from "../../platform/git/raw-path.ts";
import { refValues, resolveCommit, updateRefs } from "../../platform/git/refs.ts";
import { populateSubmodules } from "../../platform/git/submodules.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import { tipsOf } from "../../platform/git/upstream.ts";
import { Recent } from "../../platform/recent.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Branches } from "./branches.ts";
import type { Parents } from "./parents.ts";
import { Checkpoint, newStamp, type Snapshot } from "./records.ts";
import { refsOf, type Store } from "./store.ts";
import type { Workspaces } from "./workspaces.ts";
import { commitEverything, ignoredWorkIn } from "./worktree/save.ts";
import { Snapshots } from "./worktree/snapshot.ts";
import { withSubmodules } from "./worktree/submodule-states.ts";

type Measured = Snapshot & Pick<Checkpoint, "base" | "diff">;

/** What is remembered of one worktree between snapshots. */
interface Memory {
  snapshots: Snapshots;
  /** The latest snapshot whose objects the store has. */
  stored?: Snapshot;
  begun: number;
  /** The number of the latest snapshot that has ended, in the order in which they began. */
  ended: number;
}

/** Snapshots of sessions' worktrees, and the checkpoints that keep some of them. */
export class Checkpoints {
  readonly events = new Emitter<{
    /** After a turn, a rewind, a revert, a sync or a restore. */
    checkpointed: [session: Session];
    /** The session's files are this tree. An earlier snapshot never reports after a later one. */
    looked: [id: string, tree: string];
  }>();
  readonly #numbered: Records<Checkpoint>;
  readonly #prompts: Records<[number, string]>;
  readonly #memories = new Map<string, Memory>();
  readonly #startTrees = new Recent<string>(1);

  constructor(
    private readonly uses: Core<"database" | "sessions" | "logs"> & {
      workspaces: Workspaces;
      branches: Branches;
      parents: Parents;
    },
  ) {
    this.#numbered = new Records(uses.database, "checkpoint", Checkpoint);
    this.#prompts = new Records(uses.database, "turn-prompt", z.tuple([z.number(), z.string()]));
  }

  /** One for the start, and one for each turn. */
  list(id: string): Checkpoint[] {
    return this.#numbered.list(id).sort((a, b) => a.turn - b.turn);
  }

  at(id: string, turn: number): Checkpoint | undefined {
    return this.#numbered.get(id, String(turn));
  }

  latest(id: string): Checkpoint | undefined {
    return this.uses.workspaces.latestCheckpoints.get(id);
  }

  /** Keeps the turn's first words for its checkpoint, since the session forgets them once the agent has them. */
  noteTurn(id: string, prompt = this.uses.sessions.get(id).turn?.message?.preview): void {
    if (prompt !== undefined) this.#prompts.put(id, "", [this.uses.sessions.get(id).turns, prompt]);
  }

  /** Makes the next snapshot rely on nothing that an earlier one remembered. */
  forget(id: string): void {
    this.#memories.delete(id);
  }

  async baseTips(scope: Scope): Promise<string[]> {
    const { base } = this.uses.sessions.get(scope.id);
    return base ? tipsOf(this.uses.workspaces.repository(scope), base) : [];
  }

  /** The newest commit that `commit` shares with the base, its upstream or a parent. The session's own work starts there. */
  async diffBase(scope: Scope, commit: string, place = this.uses.workspaces.store(scope)): Promise<string> {
    const shared = await sharedBase(place, commit, [
      ...(await this.baseTips(scope)),
      ...this.uses.parents.get(scope.id).commits,
    ]);
    return shared ?? this.uses.sessions.get(scope.id).startCommit ?? commit;
  }

  /** Notes commits of the base before the session can take them in, so that none passes for its own once it is dropped. */
  async noteBases({ id, env }: Operation, commits: string[]): Promise<void> {
    const unknown = commits.filter((commit) => commit !== this.latest(id)?.base);
    const refs = Object.fromEntries(unknown.map((commit) => [`${refsOf(id)}/base/${commit}`, commit]));
    await updateRefs(this.#store(id).place(env), refs);
  }

  /** As `noteBases`, for commits of the sessions that it is stacked on. */
  async noteParents(op: Operation, parents: { commit: string }[]): Promise<void> {
    const commits = parents.map(({ commit }) => commit);
    if (commits.length === 0) return;
    await this.noteBases(op, commits);
    this.uses.parents.noteCommits(op.id, commits);
  }

  /** Every commit that the session's diff has started from, or could have. */
  async formerBases({ id, env }: Scope): Promise<string[]> {
    const refs = await refValues(this.#store(id).place(env), [`${refsOf(id)}/base`]);
    const [first] = this.list(id);
    return [...(first ? [first.base] : []), ...refs.values()];
  }

  /** The worktree's files as they are now. The store has the snapshot's objects. */
  async snapshot(scope: Scope): Promise<Snapshot> {
    const { id, env } = scope;
    const workspace = this.uses.workspaces.worktree(scope);
    const memory = this.#memories.getOrInsertComputed(id, () => ({ snapshots: new Snapshots(), begun: 0, ended: 0 }));
    const number = ++memory.begun;
    const snapshot = await memory.snapshots.take(workspace, (head) => this.diffBase(scope, head, workspace));
    if (snapshot !== memory.stored) {
      const latest = this.latest(id);
      const known = [workspace.startCommit, ...(latest ? [latest.commit, latest.head] : [])];
      const tips = [snapshot.commit, ...(snapshot.staged ? [snapshot.staged] : [])];
      await copyCommits(workspace, this.#store(id).place(env), tips, known);
      memory.stored = snapshot;
    }
    if (number > memory.ended) this.events.emit("looked", id, snapshot.tree);
    memory.ended = Math.max(memory.ended, number);
    return snapshot;
  }

  /** A snapshot with the size of the session's diff. */
  async measure(scope: Scope, taken?: Snapshot): Promise<Measured> {
    const snapshot = taken ?? (await this.snapshot(scope));
    const base = await this.diffBase(scope, snapshot.merging ? snapshot.commit : snapshot.head);
    const known = this.latest(scope.id);
    if (known?.base === base && known.tree === snapshot.tree) return { ...snapshot, base, diff: known.diff };
    return { ...snapshot, base, diff: await diffSize(this.uses.workspaces.store(scope), base, snapshot.commit) };
  }

  /** Ignored files that the session made or changed, and its copies of carried secrets. No commit holds them. */
  async ignoredWork(scope: Scope): Promise<string[]> {
    const { workspaces } = this.uses;
    const ignored = await ignoredWorkIn(workspaces.worktree(scope), workspaces.records.get(scope.id)?.copies ?? null);
    return [...ignored.map(fromRaw), ...((await this.snapshot(scope)).secretCopies ?? [])];
  }

  /** With `untouched`, the worktree is a plain checkout of the base, so it need not be looked at. */
  async atStart(op: Operation, untouched: boolean): Promise<void> {
    if (!untouched) return this.#keep(op, await this.measure(op), 0);
    const workspace = this.uses.workspaces.worktree(op);
    const head = workspace.startCommit;
    const { branch } = this.uses.sessions.get(op.id);
    const clean = { staged: null, merging: null, unmerged: [], nested: [], base: head, diff: NO_CHANGES };
    const tree = await this.#startTrees.get(head, () => treeOf({ ...workspace, signal: undefined }, head));
    await this.#keep(op, { ...clean, commit: head, tree, head, branch }, 0);
  }

  /** Commits made between turns are the user's, so they are put out of the agent's reach first. */
  async beforeTurn(op: Operation): Promise<void> {
    const { workspaces } = this.uses;
    // The agent may build on any of the user's objects, and their gc must not take those away during the turn.
    await this.#store(op.id).holdObjects().catch(logFault);
    await Promise.all([this.baseTips(op).then((tips) => this.noteBases(op, tips)), this.makeWhole(op)]);
    const lastTurn = this.uses.sessions.get(op.id).turns - 1;
    // The last turn's checkpoint failed, as on a full disk. If it fails again, the agent may be the one to cure that.
    if ((this.latest(op.id)?.turn ?? lastTurn) < lastTurn) await this.afterTurn(op, lastTurn).catch(logFault);
    const known = this.latest(op.id)?.head;
    const head = known && (await resolveCommit(workspaces.worktree(op), "HEAD"));
    if (!head || head === known) return;
    await this.now(op);
    workspaces.amend(op.id, { userCommit: head });
  }

  async afterTurn(op: Operation, turn: number): Promise<void> {
    const { sessions, logs, workspaces } = this.uses;
    if (!workspaces.has(op.id)) return;
    sessions.setProblem(op.id, "workspace", workspaces.breakageOf(op.id));
    const measured = await this.measure(op);
    const workspace = workspaces.worktree(op);
    const { userCommit } = workspaces.records.get(op.id) ?? {};
    if (userCommit && !(await contains(workspace, measured.head, userCommit))) {
      logs.notice(op.id, notice("userCommitDropped", { commit: userCommit.slice(0, 12) }), { level: "warning" });
      workspaces.amend(op.id, { userCommit: undefined });
    }
    if (!existsSync(join(workspace.cwd, ".gitmodules"))) return this.#keep(op, measured, turn);
    if (measured.lagging) await this.updateSubmodules(op, measured.lagging);
    await this.#keep(op, await withSubmodules(workspace, measured, `${refsOf(op.id)}/turn/${turn}`, "edited"), turn);
  }

  /** For a change between turns. The turns' own checkpoints stay as they are. */
  async now(op: Operation, taken?: Snapshot): Promise<void> {
    const measured = await this.measure(op, taken);
    await this.makeWhole(op);
    await this.#keep(op, measured, null);
  }

  /** Whether HEAD or the index has changed since the latest checkpoint, and so may name objects that only the store has. */
  isBehind(id: string): boolean {
    const [record, latest] = [this.uses.workspaces.records.get(id), this.latest(id)];
    if (record?.phase !== "present" || !latest) return false;
    return ["index", "logs/HEAD"].some((name) => (statOf(join(record.gitDir, name))?.mtimeMs ?? 0) > latest.at);
  }

  /** The work is safe in the store, so a failure is only logged, and the next turn tries again. */
  async makeWhole(scope: Scope, { withoutLent = false } = {}): Promise<void> {
    const { sessions, workspaces } = this.uses;
    try {
      // The agent may be told to merge a parent's commit, or to rebase from a dropped one.
      const tips = await this.formerBases(scope);
      await workspaces.makeWhole(workspaces.recorded(scope), { base: sessions.get(scope.id).base, tips, withoutLent });
    } catch (error) {
      scope.signal?.throwIfAborted();
      logFault(error);
    }
  }

  /** Checks out the submodules that are empty or `lagging`. One that fails is named in the log. */
  async updateSubmodules(op: Operation, lagging?: string[]): Promise<void> {
    const workspace = this.uses.workspaces.worktree(op);
    const failures = await populateSubmodules({ ...workspace, config: undefined }, workspace.checkout, lagging);
    for (const { path, error } of failures) {
      const reason = String((error instanceof CodedError && error.notice.params?.reason) || messageOf(error));
      this.uses.logs.notice(op.id, notice("submoduleFailed", { path, reason }), { level: "warning" });
    }
  }

  /** Puts all that the session's repository holds into the store, under one commit with the worktree's files. */
  async saveEverything(op: Operation, name = `saved/${newStamp()}`): Promise<{ snapshot: Snapshot; commit: string }> {
    const { workspaces } = this.uses;
    const [workspace, store] = [workspaces.worktree(op), this.#store(op.id)];
    this.forget(op.id);
    const snapshot = await this.snapshot(op);
    const commit = await commitEverything(workspace, snapshot);
    const known = await refValues(workspaces.repository(op), ["refs/heads", "refs/remotes", "refs/tags"]);
    await copyCommits(workspace, store.place(op.env), [commit], [snapshot.commit, ...known.values()]);
    await store.holdObjects();
    await updateRefs(store.place(op.env), { [`${refsOf(op.id)}/${name}`]: commit });
    return { snapshot, commit };
  }

  /** Looks at the files between checkpoints, and tells the row the size of the diff. */
  async refreshDiff(scope: Scope): Promise<void> {
    const { sessions, workspaces } = this.uses;
    const { id } = scope;
    if (!workspaces.has(id)) return;
    const known = this.latest(id)?.at;
    try {
      const { diff } = await this.measure(scope);
      if (this.latest(id)?.at !== known || !workspaces.has(id) || sessions.get(id).landing) return;
      if (!Bun.deepEquals(diff, sessions.get(id).diff)) workspaces.update(id, { diff });
    } catch (error) {
      // The agent may be changing the files while git reads them. The turn's checkpoint reports a fault that lasts.
      const isPassing = hasCode(error, "gitFailed") || hasCode(error, "worktreeBroken");
      if (!isPassing && workspaces.has(id)) throw error;
    }
  }

  #store(id: string): Store {
    return this.uses.workspaces.storeOf(this.uses.sessions.get(id).repo);
  }

  /** Stores a snapshot as the latest checkpoint, and with a turn also as that turn's. */
  async #keep(op: Operation, measured: Measured, turn: number | null): Promise<void> {
    const { database, sessions, workspaces, branches } = this.uses;
    const { id } = op;
    const { turns } = sessions.get(id);
    const previous = this.latest(id);
    const [promptTurn, prompt = null] = this.#prompts.get(id) ?? [];
    const checkpoint = {
      ...measured,
      turn: turn ?? turns,
      at: Date.now(),
      before: this.at(id, turn ?? turns)?.before ?? previous?.commit ?? measured.commit,
      prompt: promptTurn === turn ? prompt : null,
    };
    const { commit, base, before } = checkpoint;
    const refs = refsOf(id);
    const store = this.#store(id);
    // The first time may take long, and the agent need not wait for it.
    if (turn === 0) background(store.holdObjects());
    else await store.holdObjects().catch(logFault);
    await updateRefs(store.place(op.env), {
      [`${refs}/latest`]: commit,
      // Where the local base and origin's have diverged, this is a merge of the two that no branch holds.
      ...(previous && previous.base !== base && { [`${refs}/base/${base}`]: base }),
      ...(turn !== null && { [`${refs}/turn/${turn}`]: commit }),
      ...(turn && before !== this.at(id, turn - 1)?.commit && { [`${refs}/before/${turn}`]: before }),
    });
    database.transaction(() => {
      if (turn !== null) this.#numbered.put(id, String(turn), checkpoint);
      workspaces.latestCheckpoints.put(id, "", checkpoint);
    })();
    await branches.publish(op, checkpoint);
    this.events.emit("checkpointed", workspaces.update(id, { diff: checkpoint.diff }));
  }
}
