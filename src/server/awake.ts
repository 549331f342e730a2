import type { Core } from "../features/sessions/index.ts";
import type { Session } from "../model/session.ts";
import { STATUSES } from "../model/status.ts";
import { holdOffSleep } from "../platform/desktop.ts";

/** One step of a task follows another within this time, so a short gap does not end the hold. */
const LINGER_MS = 2000;

const isAtWork = ({ status, verify, landing, runsOn }: Session): boolean =>
  landing !== null || (!runsOn && (STATUSES[status].active || verify === "running"));

/** Keeps the machine from going to sleep by itself while any session is at work. One that waits for the user is not. */
export function stayAwakeWhileWorking({ sessions, environments }: Core<"sessions" | "environments">): void {
  let release: (() => void) | null = null;
  let lingering: Timer | undefined;
  const releaseIfIdle = (): void => {
    if (sessions.all().some(isAtWork)) return;
    release?.();
    release = null;
  };
  sessions.events.on("changed", (session) => {
    if (isAtWork(session)) release ??= holdOffSleep(environments.find(session) ?? {});
    else if (release) {
      clearTimeout(lingering);
      lingering = setTimeout(releaseIfIdle, LINGER_MS).unref();
    }
  });
}
