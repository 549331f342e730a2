import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { isLive } from "../../model/rest.ts";
import { logFault } from "../../platform/faults.ts";
import { listCommits, remoteBranchesHolding } from "../../platform/git/history.ts";
import { hasLanded } from "../../platform/git/merge-tree.ts";
import { resolveCommit } from "../../platform/git/refs.ts";
import type { Env } from "../../platform/paths.ts";
import type { Changes } from "../review/changes.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Turns } from "../turns/index.ts";
import type { Archive, Checkpoints, UndoSteps, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import { BaseBranch } from "./base-branch.ts";
import type { Forecaster } from "./forecaster.ts";
import { type Journal, Move } from "./journal.ts";
import type { OwnWork } from "./own-work.ts";

interface Uses extends Core<"sessions" | "logs"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  archive: Archive;
  undoSteps: UndoSteps;
  turns: Turns;
  changes: Changes;
  ownWork: OwnWork;
  forecaster: Forecaster;
  journal: Journal;
  parents: Parents;
}

export interface Undone {
  id: string;
  move: Move;
}

/** What follows a move of the base for one session, and its undo. The queue sees to it that only one at a time moves a base. */
export class Lander {
  constructor(private readonly uses: Uses) {}

  /** The move of an earlier landing that was never finished, if the base has it and the session has not changed since. */
  async landedEarlier(op: Operation): Promise<Move | null> {
    const move = await this.unfinishedMove(op);
    return move && (await this.uses.checkpoints.snapshot(op)).tree === move.work.to ? move : null;
  }

  /** The move of an earlier landing, if the base has it. What git wrote of one that did not happen is taken back. */
  async unfinishedMove(scope: Scope): Promise<Move | null> {
    const { sessions, workspaces } = this.uses;
    const { move, startedAt } = this.uses.journal.get(scope.id) ?? {};
    if (move && isLive(sessions.get(scope.id)) && move.base === sessions.get(scope.id).base) {
      const base = this.#baseOf(scope, move);
      const { from, to } = move.batch ?? move;
      await base.mend(from, to);
      // The user may have edited those files since, and then the move stands.
      if (startedAt) await base.retreatIfDropped(from, to, startedAt).catch(logFault);
      const [store, tip] = [workspaces.store(scope), await base.tip()];
      if ((await listCommits(store, ["--ignore-missing", tip, `^${move.from}`])).includes(move.to)) return move;
      // The user may have reworded or rebased it since.
      if ((await resolveCommit(store, move.to)) && (await hasLanded(store, tip, move.from, move.to))) return move;
    }
    this.uses.journal.delete(scope.id);
    return null;
  }

  /** Makes the move a step that `undo` reverses. Those of a batch must be noted in their order. */
  noteMove(id: string, move: Move): void {
    const { sessions, undoSteps } = this.uses;
    undoSteps.record(sessions.get(id).repo, { kind: "merge", ids: [id], data: move, key: `merge ${move.to}` });
  }

  /** All that follows a move of the base. Each part can be repeated, and none needs the base to stay where it is. */
  async finish({ id, env }: Scope, move: Move): Promise<Notice> {
    const { sessions, logs, archive, turns, changes, forecaster } = this.uses;
    const { repo, branch } = sessions.get(id);
    const { base, to, strategy, work, leftOut, uncommitted = [], ignored } = move;
    this.noteMove(id, move);
    changes.noteLanded(id, work);
    forecaster.request(repo, base);
    const about = {
      branch,
      base,
      commit: to.slice(0, 10),
      ...(uncommitted.length > 0 && { uncommitted }),
      ...(ignored && ignored.files.length > 0 && { ignored: ignored.files, moreIgnored: ignored.more }),
    };
    const landed =
      leftOut.files.length > 0
        ? notice("landedWithoutCarried", { ...about, ...leftOut })
        : notice("landed", { ...about, strategy });
    logs.notice(id, landed);
    try {
      await turns.whileStopped(id, env, (op) => archive.archive(op, "merged"));
      this.uses.journal.delete(id);
      return landed;
    } catch (error) {
      sessions.setProblem(id, "landing", noticeOf(error));
      return notice("landedButKept", { id, branch, base });
    }
  }

  /**
   * Moves the base back to where it was before the first of these sessions landed, in one step. They are consecutive
   * parts of one move. It does nothing to a base that is there already. `check` may refuse a place inside a batch,
   * where the base has never stood.
   */
  async undo(env: Env, parts: [Undone, ...Undone[]], check: (part: Undone) => Promise<void>): Promise<void> {
    const { sessions, ownWork, forecaster, parents } = this.uses;
    const [{ id, move }] = parts;
    const { to } = parts.at(-1)?.move ?? move;
    const base = this.#baseOf({ id, env }, move);
    const tip = await base.tip();
    if (tip !== move.from && tip !== move.batch?.from) {
      const last = this.batchOf(sessions.get(id).repo, move).at(-1);
      if (tip !== to && last?.move.to === tip) throw refusal("batchUndoOrder", { id, last: last.id });
      const moved = refusal("landingUndoBaseMoved", { base: base.name, id });
      if (tip !== to) throw moved;
      const remote = await this.#pushedTo({ id, env }, move);
      if (remote) throw refusal("landingUndoPushed", { remote, id });
      if (move.batch && move.from !== move.batch.from) await check({ id, move });
      if (!(await base.retreat(move.from, to, move.batch))) throw moved;
    }
    for (const part of parts) {
      await ownWork.noteUndo({ id: part.id, env }, part.move);
      this.uses.journal.delete(part.id);
      parents.noteUndo(part.id);
    }
    forecaster.request(sessions.get(id).repo, base.name);
  }

  /** The parts of this move's batch that have not been undone, oldest first. */
  batchOf(repo: string, { batch, to }: Move): Undone[] {
    return this.uses.undoSteps.list(repo).flatMap(({ kind, ids: [id], data }) => {
      const move = kind === "merge" && Move.parse(data);
      return id && move && (batch ? move.batch?.to === batch.to : move.to === to) ? { id, move } : [];
    });
  }

  #baseOf({ id, env }: Scope, { base, batch }: Move): BaseBranch {
    const { sessions, workspaces } = this.uses;
    return new BaseBranch(workspaces, { id: (batch && sessions.find(batch.first)?.id) ?? id, env }, base);
  }

  async #pushedTo(scope: Scope, { from, to, work }: Move): Promise<string | undefined> {
    const store = this.uses.workspaces.store(scope);
    // Upstream commits that the landing fast-forwarded were on origin all along.
    const [first = to] = await listCommits(store, ["--first-parent", to, `^${from}`, `^${work.from}`]);
    const ownBranch = `/${this.uses.sessions.get(scope.id).branch}`;
    return (await remoteBranchesHolding(store, first)).find((name) => !name.endsWith(ownBranch));
  }
}
