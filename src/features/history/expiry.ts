import { existsSync } from "node:fs";
import { RETENTION_MS } from "../../model/limits.ts";
import { isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { removeFolder } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Archive, Checkpoints, UndoSteps, Workspaces } from "../workspaces/index.ts";
import { repositoryExists } from "../workspaces/place.ts";

export interface ExpiryNeeds extends Core<"sessions" | "operations"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  archive: Archive;
  undoSteps: UndoSteps;
}

/** Git counts whole seconds, and a session's last objects are written a moment before or after its last checkpoint. */
const MARGIN_MS = 2000;

const closedAt = (session: Session): number => session.removedAt ?? session.statusSince;
const isExpired = (session: Session, now: number): boolean =>
  !isLive(session) && now - closedAt(session) > RETENTION_MS;

/** Deletes all that was kept of the sessions that were given up over 30 days ago, and frees its space. */
export async function expire(uses: ExpiryNeeds, env: Env, now = Date.now()): Promise<void> {
  const { sessions, operations, checkpoints, archive, undoSteps } = uses;
  const candidates = [...sessions.open(), ...sessions.closedBefore(now - RETENTION_MS)];
  const due = candidates.filter((one) => isExpired(one, now));
  for (const [repo, expired] of Map.groupBy(due, (one) => one.repo)) {
    const lastWrite = Math.max(...expired.map((one) => Math.max(closedAt(one), checkpoints.latest(one.id)?.at ?? 0)));
    for (const { id } of expired) {
      await operations.run(id, env, async (op) => {
        const session = sessions.find(id);
        if (!session || !isExpired(session, now)) return;
        await archive.erase(op);
        undoSteps.forget(repo, id, () => true);
        // The row goes last, so that a crash leaves nothing that no row knows of.
        sessions.prune(id);
      });
    }
    await shrinkStore(uses, repo, env, lastWrite + MARGIN_MS);
  }
}

async function shrinkStore(uses: ExpiryNeeds, repo: string, env: Env, before: number): Promise<void> {
  const { sessions, operations, workspaces, checkpoints } = uses;
  const store = workspaces.storeOf(repo);
  if (!sessions.repositories().includes(repo)) return removeFolder(store.gitDir);
  if (!repositoryExists(repo) || !existsSync(store.gitDir)) return;
  // An open session may borrow objects that no checkpoint reaches, as for a stash.
  for (const { id } of sessions.inRepository(repo)) {
    const hold = async (op: Operation): Promise<void> => {
      if (!workspaces.has(id) || workspaces.breakageOf(id)) return;
      await checkpoints.saveEverything(op, "held");
      await checkpoints.makeWhole(op, { withoutLent: true });
    };
    await operations.run(id, env, hold, { patient: true });
  }
  await store.compact(env, before);
}
