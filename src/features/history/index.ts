import { refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import type { Row } from "../../model/row.ts";
import { background } from "../../platform/faults.ts";
import { type Unmerged, workspaceMethods } from "../../protocol/workspaces.ts";
import { assertNotTakenOver, type Caller, type Callers, type Handlers, serve } from "../sessions/index.ts";
import type { Scheduler } from "../turns/index.ts";
import { repositoryExists } from "../workspaces/place.ts";
import { Discards } from "./discards.ts";
import { type ExpiryNeeds, expire } from "./expiry.ts";
import { Undo, type UndoNeeds } from "./undo.ts";

const EXPIRE_EVERY_MS = 60 * 60 * 1000;

export interface HistoryFeature {
  discards: Discards;
  undo: Undo;
  handlers: Handlers[];
}

/** Discarding sessions, bringing them back, and forgetting them after 30 days. */
export function createHistory(
  needs: UndoNeeds & ExpiryNeeds & { callers: Callers; scheduler: Scheduler },
): HistoryFeature {
  const { sessions, archive, callers, scheduler } = needs;
  const discards = new Discards(needs);
  const undo = new Undo(needs);

  let expiredAt = 0;
  callers.events.on("joined", ({ env }) => {
    if (Date.now() - expiredAt < EXPIRE_EVERY_MS) return;
    expiredAt = Date.now();
    background(expire(needs, env));
  });

  async function giveUp(
    reference: string,
    kind: "discard" | "remove",
    caller: Caller,
  ): Promise<{ row: Row; unmerged: Unmerged }> {
    const session = caller.session(reference);
    const { id } = session;
    if (kind === "discard" ? !isLive(session) : session.removedAt !== null) throw refusal("sessionArchived", { id });
    assertNotTakenOver(session);
    // Its turn must not begin between now and the discard.
    if (session.status === "queued") sessions.dispatch(id, { type: "interrupt", keepsPrompt: true });
    let unmerged!: Unmerged;
    await discards.discard([id], kind, caller.env, async (op) => {
      unmerged = await archive.unmerged(op);
    });
    return { row: sessions.row(id), unmerged };
  }

  const handlers = serve(workspaceMethods, {
    "workspace.discard": scheduler.beforeAdvancing(({ id }, caller) => giveUp(id, "discard", caller)),
    "workspace.remove": scheduler.beforeAdvancing(({ id }, caller) => giveUp(id, "remove", caller)),

    async "workspace.clearable"({ cwd }, caller) {
      const { removable, left } = await discards.clearable((await caller.locate(cwd)).repo, caller.env);
      return { removable: removable.length, left };
    },

    async "workspace.clear"({ cwd }, caller) {
      const { removable, left } = await discards.clearable((await caller.locate(cwd)).repo, caller.env);
      await discards.discard(removable, "clear", caller.env);
      return { removed: removable.length, left };
    },

    async "workspace.restore"({ id: reference }, caller) {
      const { id, repo } = caller.session(reference);
      await undo.restore(id, caller.env, repositoryExists(repo) ? null : await caller.tryLocate());
      return sessions.row(id);
    },

    async "workspace.undoPreview"({ cwd, id, batch }, caller) {
      const session = id === undefined ? undefined : caller.session(id);
      return undo.preview((session ?? (await caller.locate(cwd))).repo, caller.env, { only: session?.id, batch });
    },

    async "workspace.undo"({ cwd, id, step, batch }, caller) {
      const session = id === undefined ? undefined : caller.session(id);
      const { repo } = session ?? (await caller.locate(cwd));
      const { kind, ids } = await undo.latest(repo, caller.env, { only: session?.id, expected: step, batch });
      return { kind, rows: ids.map((one) => sessions.row(one)) };
    },

    async "workspace.rewind"({ id: reference, turn }, caller) {
      const { id } = caller.session(reference);
      await undo.rewind(id, caller.env, turn);
      return sessions.row(id);
    },
  });
  return { discards, undo, handlers: [handlers] };
}
