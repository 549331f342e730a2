import { noticeOf } from "../../i18n/errors.ts";
import { RETENTION_MS } from "../../session/limits.ts";
import { isLive, type Session } from "../../session/session.ts";
import { background } from "../background.ts";
import type { Daemon } from "../daemon.ts";
import { changeWorkspace, isUnsettled, workspaceRecords } from "./state.ts";

const PRUNE_EVERY_MS = 60 * 60 * 1000;

export const isExpired = (session: Session, now: number): boolean =>
  !isLive(session) && now - (session.removedAt ?? session.statusSince) > RETENTION_MS;

function settleAfterCrash(daemon: Daemon, id: string): void {
  const settling = changeWorkspace(daemon, id, async () => (await import("./recover.ts")).settle(daemon, id));
  background(settling.catch((error) => daemon.sessions.set(id, { error: noticeOf(error) })));
}

export function start(daemon: Daemon): void {
  // Git needs a client's environment, so what a crash cut short waits for the repository's first client.
  daemon.signals.on("environment", (repo) => {
    for (const { owner, value } of workspaceRecords(daemon).all()) {
      if (isUnsettled(value) && daemon.sessions.find(owner)?.repo === repo) settleAfterCrash(daemon, owner);
    }
  });
  let prunedAt = 0;
  daemon.signals.on("callers", () => {
    const [caller] = daemon.callers;
    const now = Date.now();
    if (!caller || now - prunedAt < PRUNE_EVERY_MS) return;
    prunedAt = now;
    if (![...daemon.sessions.everything()].some((session) => isExpired(session, now))) return;
    background(import("./prune.ts").then(({ pruneExpired }) => pruneExpired(daemon, caller.env)));
  });
}
