import { notice } from "../../i18n/errors.ts";
import { type DiffSize, isIdle, isLive, type Session } from "../../session/session.ts";
import { background } from "../background.ts";
import type { Daemon } from "../daemon.ts";
import { journals } from "./journal.ts";
import { noteFiles } from "./verdicts.ts";
import type { Verifier } from "./verifier.ts";

/** Below this, counting a diff's lines when it is opened takes no longer than starting git. */
const isLarge = (diff: DiffSize | null): boolean => !!diff && (diff.files > 100 || diff.added + diff.removed > 5000);

const hasWork = (session: Session): boolean => (session.diff?.files ?? 0) > 0 || session.conflicts.length > 0;

function forecast(daemon: Daemon, repo: string, base: string | null): void {
  background(import("./forecaster.ts").then(({ Forecaster }) => daemon.service(Forecaster).request(repo, base)));
}

function withVerifier(daemon: Daemon, job: (verifier: Verifier) => unknown): void {
  background(import("./verifier.ts").then(({ Verifier }) => job(daemon.service(Verifier))));
}

function followForecast(daemon: Daemon): void {
  daemon.signals.on("checkpointed", (session) => hasWork(session) && forecast(daemon, session.repo, session.base));
  daemon.signals.on("baseMoved", (repo, base) => forecast(daemon, repo, base));
  daemon.signals.on("changed", (session, previous) => {
    if (!previous || !hasWork(previous)) return;
    if (isLive(session) !== isLive(previous) || session.race !== previous.race || !hasWork(session))
      forecast(daemon, session.repo, session.base);
  });
  daemon.signals.on("environment", (repo) => {
    const sessions = daemon.sessions.inRepository(repo).filter((session) => isLive(session) && hasWork(session));
    for (const base of new Set(sessions.map((session) => session.base))) forecast(daemon, repo, base);
  });
}

function followVerify(daemon: Daemon): void {
  daemon.signals.on("turnEnded", ({ id, checkout }) => {
    if (daemon.settings.forRepository(checkout).verify) withVerifier(daemon, (verifier) => verifier.afterTurn(id));
  });
  daemon.signals.on("checkpointed", ({ id, verify }) => {
    if (!verify) return;
    background(
      import("../workspaces/checkpoints.ts").then(({ latestCheckpoint }) =>
        noteFiles(daemon, id, latestCheckpoint(daemon, id)?.tree ?? ""),
      ),
    );
  });
  daemon.signals.on("changed", (session, previous) => {
    const { id, verify } = session;
    if (verify === "running") {
      if (!isLive(session) || !isIdle(session)) withVerifier(daemon, (verifier) => verifier.cancel(id));
    } else if (verify && verify !== "stale" && !isIdle(session) && !Bun.deepEquals(session.diff, previous?.diff))
      queueMicrotask(() => noteFiles(daemon, id, ""));
  });
}

/** Picks up what the last daemon left, once a client has lent the environment that git and scripts need. */
function resumeCutShort(daemon: Daemon): void {
  const journalled = new Set(
    journals(daemon)
      .all()
      .map(({ owner }) => owner),
  );
  const cutShort = daemon.sessions
    .everything()
    .filter(({ id, landing, verify }) => landing || verify === "running" || journalled.has(id));
  const waiting = notice("waitingForClient");
  for (const { id, landing, verify } of cutShort) {
    if (landing || verify === "running") daemon.sessions.set(id, { note: waiting });
  }
  daemon.signals.on("environment", (repo) => {
    for (const { id, landing, verify } of cutShort.filter((session) => session.repo === repo)) {
      if (daemon.sessions.find(id)?.note?.code === waiting.code) daemon.sessions.set(id, { note: null });
      if (verify === "running" && landing) daemon.sessions.set(id, { verify: "stale" });
      else if (verify === "running") withVerifier(daemon, (verifier) => verifier.inWorktree(id).catch(() => {}));
      if (landing || journalled.has(id))
        background(import("./queue.ts").then(({ LandingQueue }) => daemon.service(LandingQueue).recover(id)));
    }
  });
}

export function start(daemon: Daemon): void {
  followForecast(daemon);
  followVerify(daemon);
  resumeCutShort(daemon);
  daemon.signals.on("checkpointed", (session) => {
    if (isLarge(session.diff) && isLive(session))
      background(import("../review/changes.ts").then(({ prepareReview }) => prepareReview(daemon, session.id)));
  });
}
