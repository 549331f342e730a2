import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { isTainted } from "./lineage.ts";
import type { Env } from "./paths.ts";

// Linux shares the processor between Unix sessions ("autogroups") first, and applies a process's niceness only within
// its own. Each agent has a session, and starts more for its commands, so those are made nice too as they appear.

const DEFAULT_STEPS = 10;
const NICEST = 19;
const LOOK_MS = 1000;
/** For all but root, Linux takes one such change every tenth of a second. */
const RETRY_MS = 110;

let trees = 0;
let known = new Set<string>();
let isLooking = false;

/** False if it has to be tried again. */
function lowerSessionOf(pid: number, isOurs = isTainted): boolean {
  try {
    if (!isOurs(pid)) return true;
    const [path, niceness] = [`/proc/${pid}/autogroup`, getPriority(pid)];
    if (Number(readFileSync(path, "utf8").split(" ").at(-1)) < niceness) writeFileSync(path, String(niceness));
    return true;
  } catch (error) {
    // Otherwise the process has ended or is another user's, or this kernel has no autogroups.
    return (error as NodeJS.ErrnoException).code !== "EAGAIN";
  }
}

function lowerNewSessions(): void {
  const pids = readdirSync("/proc").filter((name) => /^\d/.test(name));
  known = new Set(pids.filter((pid) => known.has(pid) || lowerSessionOf(Number(pid))));
  isLooking = trees > 0;
  if (isLooking) setTimeout(lowerNewSessions, known.size < pids.length ? RETRY_MS : LOOK_MS).unref();
}

/** Makes a tainted process, and all that it starts, give way to the user's programs. Call the result once they are gone. */
export function lowerPriority(pid: number, { CODIVA_NICE = "" }: Env): () => void {
  const steps = /^\d+$/.test(CODIVA_NICE) ? Number(CODIVA_NICE) : DEFAULT_STEPS;
  setPriority(pid, Math.min(NICEST, getPriority() + steps));
  if (steps === 0 || process.platform !== "linux") return () => {};
  trees++;
  lowerSessionOf(pid);
  if (!isLooking) setTimeout(lowerNewSessions, LOOK_MS).unref();
  isLooking = true;
  return () => void trees--;
}

/** Makes a child that has a Unix session of its own give way to all else, agents included. */
export function makeNicest(pid: number): void {
  setPriority(pid, NICEST);
  lowerSessionOf(pid, () => true);
}
