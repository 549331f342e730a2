// Where a task can run besides this machine. A host is the simplest such place, and a pool makes a pod for each seat.
import type { Notice } from "../../model/notice.ts";
import type { Session } from "../../model/session.ts";
import type { Env } from "../../platform/paths.ts";

/** A codiva elsewhere that one session may use. It is stored, so the next daemon finds it again. */
export interface Seat {
  /** The start of a command line, after which `codiva daemon connect` goes. Seats with one prefix share a link. */
  prefix: string[];
  /** The seat is itself the sandbox, so commands in `auto` run there unconfined and do not ask. */
  isSandbox: boolean;
}

/** One session's use of a place. */
export interface Claim {
  /** The session's id, a hyphen and six letters or digits. It is stored before `acquire`, and never used again. */
  key: string;
  session: Pick<Session, "id" | "repo" | "title">;
  /** The environment in which to run ssh or kubectl. */
  env: Env;
}

export interface Place {
  /** A seat there costs nothing, so a session keeps it, and the files in it, until the session ends. */
  readonly keepsSeats: boolean;
  /**
   * Waits as long as it takes, and says why through `waiting`. A refusal fails the turn. After a restart it may be
   * called again with the same key, and must then take up what the first call made.
   */
  acquire(claim: Claim, options: { signal: AbortSignal; waiting(why: Notice): void }): Promise<Seat>;
  /** Asked whenever the link to a seat breaks or cannot be made. Null, or a throw, means that it may come back. */
  whyLost(claim: Claim): Promise<Notice | null>;
  /**
   * Follows every `acquire`, also one that failed or was aborted, and every loss. A seat that works is released only
   * once its work is home. If this throws it is called again, also by the next daemon.
   */
  release(claim: Claim): Promise<void>;
}

/** Finds a place by the name that `--on` takes. */
export type Places = (name: string) => Place | undefined;

export const hostAt = (prefix: string[]): Place => ({
  keepsSeats: true,
  acquire: async () => ({ prefix, isSandbox: false }),
  whyLost: async () => null,
  release: async () => {},
});
