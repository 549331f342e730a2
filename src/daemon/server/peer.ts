import type { Socket } from "bun";
import { refusal } from "../../i18n/errors.ts";
import type { Access } from "../../protocol/method.ts";
import { MODES, type Mode } from "../../session/settings.ts";
import { familyOfPeer } from "../../system/lineage.ts";
import type { Daemon } from "../daemon.ts";

/** Who is at the other end of a connection: the user, or a process that one of the sessions started. */
export class Peer {
  /** Null for the user. Taken on connecting, before the process can hand its socket on and go. */
  readonly #sessionId: string | null;

  constructor(
    private readonly daemon: Daemon,
    socket: Socket<unknown>,
  ) {
    this.#sessionId = familyOfPeer((socket as unknown as { fd: number }).fd);
  }

  /** The highest mode that this peer may use. A session in `full` can do all that the user can anyway. */
  get #ceiling(): Mode {
    return this.#sessionId === null ? "full" : (this.daemon.sessions.find(this.#sessionId)?.mode ?? "confirm");
  }

  /** An environment decides which programs run outside the sandbox, so a confined peer's is never used. */
  get confined(): boolean {
    return this.#ceiling !== "full";
  }

  /** The environment that this peer's own session runs with. */
  get sessionEnv(): Record<string, string | undefined> {
    const { sessions, environments } = this.daemon;
    const session = sessions.find(this.#sessionId ?? "");
    return (session && environments.find(session)) ?? {};
  }

  assertAccess(access: Access): void {
    if (this.confined && (access === "user" || (access === "work" && !this.#sessionId)))
      throw refusal("sandboxedCaller");
  }

  assertMayUse(mode: Mode): void {
    if (MODES.indexOf(mode) > MODES.indexOf(this.#ceiling)) throw refusal("sandboxedCaller");
  }
}
