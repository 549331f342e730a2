import * as z from "zod/mini";
import { noticeOf, refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import { subjectOf } from "../../platform/git/history.ts";
import type { Location } from "../../platform/git/location.ts";
import { treeOf } from "../../platform/git/objects.ts";
import type { Env } from "../../platform/paths.ts";
import { Serial } from "../../platform/serial.ts";
import type { UndoKind, UndoPreview } from "../../protocol/workspaces.ts";
import type { Undone } from "../landing/land.ts";
import type { LandingQueue } from "../landing/queue.ts";
import type { Sync } from "../landing/sync.ts";
import { assertAtRest, type Core, type Operation } from "../sessions/index.ts";
import type { Turns } from "../turns/turns.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { Archive } from "../workspaces/archive.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import { RevertStep, type Rewinds } from "../workspaces/rewinds.ts";
import type { Scratch } from "../workspaces/scratch.ts";
import { isDiscarding, type UndoStep, type UndoSteps } from "../workspaces/undo-steps.ts";

export interface UndoNeeds extends Core<"sessions" | "logs" | "operations"> {
  turns: Turns;
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  archive: Archive;
  rewinds: Rewinds;
  undoSteps: UndoSteps;
  landingQueue: LandingQueue;
  sync: Sync;
  scratch: Scratch;
  verifier: Verifier;
}

/** The ways back: rewind, restore and undo. */
export class Undo {
  /** By repository, so that two undos at once reverse two steps. */
  readonly #undoing = new Serial();

  constructor(private readonly uses: UndoNeeds) {}

  rewind(id: string, env: Env, turn: number): Promise<void> {
    return this.#atRest(id, env, (op) => this.uses.rewinds.rewind(op, turn));
  }

  /** `movedTo` is where the session's repository may be, if it is no longer where it was. */
  async restore(id: string, env: Env, movedTo: Location | null = null): Promise<void> {
    const { sessions, logs, operations, archive, sync } = this.uses;
    const { status, repo } = sessions.get(id);
    if (movedTo) await operations.run(id, env, (op) => archive.follow(op, movedTo));
    const hasMoved = sessions.get(id).repo !== repo;
    if (!hasMoved && !(await archive.needsRestoring({ id, env }))) throw refusal("nothingToRestore", { id });
    await this.#bringBack(id, env);
    if (status !== "merged") return;
    // The session is back whatever becomes of this.
    await sync.rejoinBase(id, env).catch((error) => logs.notice(id, noticeOf(error), { level: "warning" }));
  }

  /** What `latest` would reverse now. */
  async preview(repo: string, env: Env, { only, batch }: { only?: string; batch?: boolean }): Promise<UndoPreview> {
    const { sessions, workspaces } = this.uses;
    const { step, ids } = this.#next(repo, only);
    const preview = { step: step.key, kind: step.kind, rows: ids.map((id) => sessions.row(id)) };
    if (step.kind !== "merge") return { ...preview, base: null };
    const parts = this.uses.landingQueue.undoneWith(ids[0] as string, step.data, batch);
    const [{ id, move }] = parts;
    const subject = await subjectOf(workspaces.store({ id, env }), move.from);
    const base = { branch: move.base, from: (parts.at(-1)?.move ?? move).to, to: move.from, subject };
    return { ...preview, rows: parts.map((part) => sessions.row(part.id)), base };
  }

  /** Reverses the repository's latest step, or with `only`, that session's part in its own latest. */
  latest(
    repo: string,
    env: Env,
    { only, expected, batch }: { only?: string; expected?: string; batch?: boolean } = {},
  ): Promise<{ kind: UndoKind; ids: string[] }> {
    return this.#undoing.run(repo, async () => {
      const { step, ids } = this.#next(repo, only);
      if ((expected ?? step.key) !== step.key) throw refusal("undoChanged");
      if (step.kind === "merge") return { kind: step.kind, ids: await this.#undoMerge(repo, step, env, batch) };
      for (const id of ids) {
        await this.#reverse(step, id, env);
        this.uses.undoSteps.forget(repo, id, ({ key }) => key === step.key);
      }
      return { kind: step.kind, ids };
    });
  }

  #next(repo: string, only?: string): { step: UndoStep; ids: string[] } {
    for (const step of this.uses.undoSteps.list(repo).reverse()) {
      const ids = step.ids.filter((id) => (only ?? id) === id && this.#hasEffect(step, id));
      if (ids.length > 0) return { step, ids };
    }
    throw refusal("nothingToUndo");
  }

  /** A step is stored before it is taken, so a crash or a failure may have left it with nothing to reverse. */
  #hasEffect(step: UndoStep, id: string): boolean {
    const session = this.uses.sessions.find(id);
    if (!session) return false;
    if (step.kind === "merge") return true;
    if (isDiscarding(step)) return !isLive(session);
    if (step.kind === "rewind") return isLive(session);
    const { before, after } = RevertStep.parse(step.data);
    return isLive(session) && before !== after;
  }

  async #reverse({ kind, data }: UndoStep, id: string, env: Env): Promise<void> {
    const { sessions, rewinds } = this.uses;
    if (kind === "rewind") return this.#atRest(id, env, (op) => rewinds.undoRewind(op, data));
    if (kind === "revert") return this.#atRest(id, env, (op) => rewinds.undoRevert(op, data));
    if (z.array(z.string()).parse(data).includes(id)) await this.#bringBack(id, env);
    else sessions.update(id, { removedAt: null });
  }

  async #undoMerge(repo: string, { ids: [id = ""], data }: UndoStep, env: Env, batch?: boolean): Promise<string[]> {
    const { sessions, checkpoints, landingQueue, undoSteps } = this.uses;
    const undone = landingQueue.undoneWith(id, data, batch);
    await landingQueue.undoMerge(undone, env, (part) => this.#assertRestPasses(part, env));
    for (const { id, move } of undone) {
      // The diff of a session that is back already was measured against a base that had its work.
      if (isLive(sessions.get(id))) await checkpoints.refreshDiff({ id, env });
      await this.#bringBack(id, env);
      undoSteps.forget(repo, id, ({ key }) => key === `merge ${move.to}`);
    }
    return undone.map(({ id }) => id);
  }

  /** A batch is verified as a whole, so what is left of it without this session has not been. */
  async #assertRestPasses({ id, move: { base, from: commit } }: Undone, env: Env): Promise<void> {
    const { sessions, logs, operations, workspaces, scratch, verifier, archive } = this.uses;
    const tree = await treeOf(workspaces.store({ id, env }), commit);
    if (!verifier.isNeeded(id, tree)) return;
    const before = sessions.get(id);
    // The run needs the ignored files and the ports of a worktree.
    await this.#bringBack(id, env);
    await operations.run(id, env, async (op) => {
      try {
        await using rest = await scratch.open(op, { branch: base, commit });
        await rest.fill();
        const { passed, output } = await verifier.onResult(op, { place: rest.place, tree, base });
        if (passed) return;
        const refused = refusal("batchUndoBreaks", { id, base });
        logs.notice(id, refused.notice, { level: "error", body: output });
        throw refused;
      } catch (error) {
        if (isLive(before)) throw error;
        await archive.archive({ ...op, signal: new AbortController().signal }, "merged");
        workspaces.update(id, { diff: before.diff });
        throw error;
      }
    });
  }

  #bringBack(id: string, env: Env): Promise<void> {
    return this.uses.turns.whileStopped(id, env, (op) => this.uses.archive.restore(op));
  }

  async #atRest(id: string, env: Env, job: (op: Operation) => Promise<void>): Promise<void> {
    const { sessions, operations, archive } = this.uses;
    assertAtRest(sessions.get(id));
    await operations.whenIdle(id, env, async (op) => {
      await archive.finishHalfDone(op);
      await job(op);
    });
  }
}
