// Which machine a task goes to. features/remote takes it there.
import { refusal } from "../../i18n/errors.ts";
import type { Parts, Session } from "../../model/session.ts";
import { capacityOf, HERE, placeNames, type Settings } from "../../model/settings.ts";
import { STATUSES } from "../../model/status.ts";
import type { Caller } from "../sessions/index.ts";

/** Another machine has credentials of its own, which no sandbox here guards, so a sandboxed caller's tasks stay here. */
export function placeOfTask(on: string | undefined, settings: Settings, caller: Caller): Parts["place"] {
  const name = on ?? (caller.isConfined ? HERE : settings.on);
  if (name === undefined || name === HERE) return { runsOn: null, mayOverflow: on === undefined && !caller.isConfined };
  caller.assertMayUse("full");
  const known = placeNames(settings);
  if (!known.includes(name)) throw refusal("placeUnknown", { name, known });
  return { runsOn: name, mayOverflow: false };
}

/** Whether it counts against the capacity of its machine. One that queues for another machine is in line there. */
export const takesRoom = ({ status, runsOn, after }: Session): boolean =>
  STATUSES[status].active || (status === "queued" && runsOn !== null && !after);

/**
 * Where a task that has no slot here goes instead, if it has not begun. While that place is full too, the task stays in
 * this machine's queue, and takes whichever has room first.
 */
export function overflowFor(session: Session, settings: Settings, all: Session[]): string | null {
  const { overflow } = settings;
  if (!session.mayOverflow || session.worktree || session.turns > 0 || !overflow || overflow === HERE) return null;
  const there = all.filter((other) => other.runsOn === overflow && takesRoom(other));
  return there.length < capacityOf(overflow, settings) ? overflow : null;
}
