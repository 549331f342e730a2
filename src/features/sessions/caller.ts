import type { Session } from "../../model/session.ts";
import type { Mode } from "../../model/settings.ts";
import { Emitter } from "../../platform/emitter.ts";
import type { Location } from "../../platform/git/location.ts";
import type { Env } from "../../platform/paths.ts";
import type { Notifications } from "../../protocol/contract.ts";

/** A connected client, as handlers see it. */
export interface Caller {
  readonly env: Env;
  readonly cwd: string;
  /** A terminal app, and not a single command. */
  readonly isApp: boolean;
  /** A sandboxed session started this client. */
  readonly isConfined: boolean;
  /** For a session that this client starts. */
  readonly startedBy: Session["startedBy"];
  /** Aborts when the client leaves. */
  readonly gone: AbortSignal;
  /** A confined client sees only its own session, and those that it has started. */
  readonly sees: (session: Session) => boolean;
  /** Finds a session that it sees, by a prefix of its id or branch. */
  session(reference: string): Session;
  /** The repository that holds `cwd`, by default the client's own; refuses outside one. */
  locate(cwd?: string): Promise<Location>;
  /** As `locate`, but null outside a repository. */
  tryLocate(cwd?: string): Promise<Location | null>;
  /**
   * Makes this client's environment the repository's fallback. In a method that is more than a read, `session` and
   * `locate` do so by themselves.
   */
  offer(repo: string): void;
  /** Refuses if a sandboxed session started this client, and `mode` reaches further than that session's. */
  assertMayUse(mode: Mode): void;
  /** While the client is not reading, only the latest notification of each name is kept. */
  notify<Name extends keyof Notifications>(name: Name, params: Notifications[Name]): void;
  /** Runs `job` at once, or when the client reads again. Give the same function to have it run only once. */
  whenReading(job: () => void): void;
}

/** The clients that are connected. */
export class Callers {
  /** `joined`: a client has attached and said what it is, so its environment is known. */
  readonly events = new Emitter<{ joined: [caller: Caller]; left: [caller: Caller] }>();
  readonly #all = new Set<Caller>();

  get size(): number {
    return this.#all.size;
  }

  all(): Caller[] {
    return [...this.#all];
  }

  /** Holds the caller until it is gone. */
  add(caller: Caller): void {
    this.#all.add(caller);
    caller.gone.addEventListener("abort", () => {
      this.#all.delete(caller);
      this.events.emit("left", caller);
    });
  }
}
