import { resolve } from "node:path";
import type { Caller, Core } from "../features/sessions/index.ts";
import { hasCode } from "../i18n/errors.ts";
import { isPlaceOf, type Session } from "../model/session.ts";
import type { Mode } from "../model/settings.ts";
import { type Location, locateRepository } from "../platform/git/location.ts";
import type { Env } from "../platform/paths.ts";
import type { Place } from "../platform/process.ts";
import type { Peer } from "./peer.ts";

/** What a connection knows of its other end. */
export interface Line extends Pick<Caller, "gone" | "notify" | "whenReading"> {
  readonly peer: Peer;
  /** The client's folder and environment, once it has attached. */
  readonly place: Place | null;
  readonly isApp: boolean;
}

export interface ClientUses extends Core<"sessions" | "environments"> {
  recovery: { beforeAnyWork(env: Env): Promise<void> | undefined; atFirstCall(repo: string, env: Env): void };
}

/** A connection as handlers see it. Each connection has one for reads, and one that `acts`, for all other methods. */
export class Client implements Caller {
  readonly gone: AbortSignal;
  readonly notify: Caller["notify"];
  readonly whenReading: Caller["whenReading"];

  constructor(
    private readonly uses: ClientUses,
    private readonly line: Line,
    private readonly acts: boolean,
  ) {
    this.gone = line.gone;
    this.notify = line.notify.bind(line);
    this.whenReading = line.whenReading.bind(line);
  }

  get #place(): Place {
    const { peer, place } = this.line;
    return peer.confined ? peer.place : (place ?? { cwd: "/", env: {} });
  }

  /** The client's own environment, if the daemon may run things in it on behalf of others. */
  get #trustedEnv(): Env | undefined {
    return this.line.peer.confined ? undefined : this.line.place?.env;
  }

  get env(): Env {
    return this.#place.env;
  }

  get cwd(): string {
    return this.#place.cwd;
  }

  get isApp(): boolean {
    return this.line.isApp && !this.line.peer.confined;
  }

  get isConfined(): boolean {
    return this.line.peer.confined;
  }

  get startedBy(): string[] {
    return this.line.peer.startedBy;
  }

  readonly sees = (session: Session): boolean => this.line.peer.sees(session);

  session(reference: string): Session {
    const { sessions } = this.uses;
    const found = sessions.resolve(reference, (session) => isPlaceOf(session, this.cwd), this.sees);
    this.line.peer.assertSees(found);
    this.#enter(found.repo);
    return sessions.get(found.id);
  }

  async locate(named = "."): Promise<Location> {
    const { peer, place } = this.line;
    const wanted = resolve(place?.cwd ?? "/", named);
    peer.assertMayReach(wanted);
    const location = await locateRepository({ cwd: peer.confined ? this.cwd : wanted, env: this.env });
    this.#enter(location.repo);
    return location;
  }

  tryLocate(cwd?: string): Promise<Location | null> {
    return this.locate(cwd).catch((error) => (hasCode(error, "notARepository") ? null : Promise.reject(error)));
  }

  offer(repo: string): void {
    if (this.#trustedEnv) this.uses.environments.offer(repo, this.#trustedEnv);
  }

  assertMayUse(mode: Mode): void {
    this.line.peer.assertMayUse(mode);
  }

  #enter(repo: string): void {
    if (this.#trustedEnv) this.uses.recovery.atFirstCall(repo, this.#trustedEnv);
    if (this.acts) this.offer(repo);
  }
}
