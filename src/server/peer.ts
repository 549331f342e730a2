import type { Core } from "../features/sessions/index.ts";
import { refusal } from "../i18n/errors.ts";
import { isPlaceOf, type Session, stricterMode } from "../model/session.ts";
import { MODES, type Mode } from "../model/settings.ts";
import type { Place } from "../platform/process.ts";
import type { Access } from "../protocol/method.ts";

/** Who is at the other end, as the transport found out. `id` is empty for a process that has left its agent's tree. */
export type Identity = { kind: "user" } | { kind: "session"; id: string } | { kind: "device"; id: string };

/**
 * What an identity may do. A process that a sandboxed session started is confined to what that session may.
 * A device is confined and has no session, so it gets nothing here: its rights are in web/rights.ts.
 */
export class Peer {
  constructor(
    private readonly uses: Core<"sessions" | "environments">,
    private readonly identity: Identity,
  ) {}

  get #session(): Session | undefined {
    return this.identity.kind === "session" ? this.uses.sessions.find(this.identity.id) : undefined;
  }

  /** The highest mode that this peer may use. A session in `full` can do all that the user can anyway. */
  get #ceiling(): Mode {
    if (this.identity.kind === "user") return "full";
    return this.#session ? stricterMode(this.#session) : "confirm";
  }

  get confined(): boolean {
    return this.#ceiling !== "full";
  }

  /**
   * Stands in for a confined peer's own environment and folder. The daemon runs git and agents outside the sandbox,
   * and both of those, such as a repository's config, can name a program for them to run.
   */
  get place(): Place {
    const session = this.#session;
    return { cwd: session?.checkout ?? "/", env: (session && this.uses.environments.find(session)) ?? {} };
  }

  get startedBy(): string[] {
    const session = this.confined ? this.#session : undefined;
    return session ? [...session.startedBy, session.id] : [];
  }

  sees({ id, startedBy }: Session): boolean {
    if (!this.confined) return true;
    return this.identity.kind === "session" && [...startedBy, id].includes(this.identity.id);
  }

  assertSees(session: Session): void {
    this.#assert(this.sees(session));
  }

  assertAccess(access: Access): void {
    if (access === "owner" && this.identity.kind !== "user") throw refusal("webOnlyOwner");
    this.#assert(access === "read" || (access === "work" && this.#session !== undefined));
  }

  assertMayUse(mode: Mode): void {
    this.#assert(MODES.indexOf(mode) <= MODES.indexOf(this.#ceiling));
  }

  /** A confined peer keeps to its own session's repository. */
  assertMayReach(folder: string): void {
    this.#assert(this.#session !== undefined && isPlaceOf(this.#session, folder));
  }

  #assert(holdsIfConfined: boolean): void {
    if (this.confined && !holdsIfConfined) throw refusal("sandboxedCaller");
  }
}
