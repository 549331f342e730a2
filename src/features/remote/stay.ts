import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { CodedError, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { Session } from "../../model/session.ts";
import { placeNames } from "../../model/settings.ts";
import type { Records } from "../../platform/database/records.ts";
import { logFault } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { Core } from "../sessions/index.ts";
import type { Line, Links } from "./links.ts";
import type { Claim, Place, Places, Seat } from "./place.ts";

/** It belongs to the user and not to the session, since a seat must be given back even after that has expired. */
export const StayRecord = z.object({
  key: z.string(),
  place: z.string(),
  /** Names the repository there. It holds for the whole stay, also if the checkout here moves. */
  cache: z.string(),
  session: z.object({ id: z.string(), repo: z.string(), title: z.string() }),
  seat: z.nullable(z.object({ prefix: z.array(z.string()), isSandbox: z.boolean() })),
  /** A link to the seat has worked, so one that fails is worth waiting for. */
  wasReached: z.boolean(),
  /** Set once it is over. `close` while the guest is yet to be told, and `release` for the seat alone. */
  leaving: z.nullable(z.enum(["close", "release"])),
});
export type StayRecord = z.infer<typeof StayRecord>;

export interface StayUses extends Core<"sessions" | "settings"> {
  places: Places;
  links: Links;
  stays: Records<StayRecord>;
  /** Tells this home from others that use the same host. */
  ownerIds: Records<string>;
  /** The environment for ssh and kubectl. Undefined until a client has come. */
  envOf(session: Pick<Session, "id" | "repo">): Env | undefined;
}

/** The seat is gone for good, with all that was not home. */
export class SeatLost extends CodedError {}

interface ReachOptions {
  signal?: AbortSignal;
  /** How often the link may fail before the failure is thrown. */
  tries?: number;
  /** Told why there is no link, and with null that there is one. */
  onLink?(trouble: Notice | null): void;
}

/** A place that has never answered more likely has a wrong name or key than a passing fault. */
const FIRST_TRIES = 3;
const RELEASE_AGAIN_MS = 5000;

/** Each checkout has a cache of its own, since each has its own settings. */
function cacheOf(ownerIds: Records<string>, checkout: string): string {
  if (!ownerIds.get("")) ownerIds.put("", "", crypto.randomUUID());
  const hash = Bun.SHA256.hash(`${ownerIds.get("")} ${checkout}`, "hex").slice(0, 12);
  return `${basename(checkout).replace(/\W+/g, "_").slice(0, 40) || "_"}-${hash}`;
}

/** Rejects as soon as the signal is aborted. The work itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** One session's time on one seat: getting the seat, reaching it, and giving it back. */
export class Stay {
  #acquiring: Promise<Seat> | undefined;
  readonly #over = new AbortController();
  #left: Promise<void> | undefined;
  #env: Env | undefined;

  constructor(
    private readonly uses: StayUses,
    private record: StayRecord,
  ) {}

  static begin(uses: StayUses, { id, repo, checkout, title, runsOn }: Session): Stay {
    const key = `${id}-${crypto.randomUUID().slice(0, 6)}`;
    const record = {
      key,
      place: runsOn ?? "",
      cache: cacheOf(uses.ownerIds, checkout),
      session: { id, repo, title },
      seat: null,
      wasReached: false,
      leaving: null,
    };
    uses.stays.put("", key, record);
    return new Stay(uses, record);
  }

  /** The session's. */
  get id(): string {
    return this.record.session.id;
  }

  get key(): string {
    return this.record.key;
  }

  get cache(): string {
    return this.record.cache;
  }

  get place(): string {
    return this.record.place;
  }

  get seat(): Seat | null {
    return this.record.seat;
  }

  get wasAsked(): boolean {
    return this.#acquiring !== undefined;
  }

  get keepsSeat(): boolean {
    return this.uses.places(this.place)?.keepsSeats ?? true;
  }

  /** A session loses its environment as it ends, and the seat has yet to be given back then. */
  get env(): Env {
    this.#env = this.uses.envOf(this.record.session) ?? this.#env;
    if (!this.#env) throw refusal("waitingForClient");
    return this.#env;
  }

  /** The variables that the user lets travel. */
  get sentEnv(): Record<string, string> {
    const { env } = this;
    const { remoteEnv } = this.uses.settings.forRepository(
      this.uses.sessions.find(this.record.session.id)?.checkout ?? "",
    );
    return Object.fromEntries(remoteEnv.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])));
  }

  /** Every call shares the first one's attempt. */
  acquire(): Promise<Seat> {
    const { sessions } = this.uses;
    const { id } = this.record.session;
    const { signal } = this.#over;
    const attempt = async (): Promise<Seat> => {
      const waiting = (why: Notice): unknown => signal.aborted || sessions.setNote(id, "place", why);
      try {
        const seat = await this.#found().acquire(this.#claim, { signal, waiting });
        this.#update({ seat });
        return seat;
      } finally {
        if (!signal.aborted) sessions.setNote(id, "place", null);
      }
    };
    this.#acquiring ??= this.seat ? Promise.resolve(this.seat) : attempt();
    return this.#acquiring;
  }

  /** Runs the job on a line to the seat, and again from its start whenever that line breaks. */
  async reach<Result>(
    job: (line: Line) => Promise<Result>,
    { signal, tries, onLink }: ReachOptions = {},
  ): Promise<Result> {
    const { links, places } = this.uses;
    this.#found();
    const acquired = await unlessAborted(this.acquire(), signal);
    // The user may have mended a host's command since the seat was stored.
    const seat = { ...acquired, prefix: this.uses.settings.current().hosts[this.place] ?? acquired.prefix };
    using _held = links.hold(seat);
    for (let failures = 1; ; failures++) {
      let line: Line | undefined;
      try {
        line = await unlessAborted(
          links.open(this.place, seat, () => this.env),
          signal,
        );
        if (!this.record.wasReached) this.#update({ wasReached: true });
        onLink?.(null);
        return await job(line);
      } catch (error) {
        signal?.throwIfAborted();
        if (line && !line.cause) throw error;
        onLink?.({ ...notice("placeUnreachable", { place: this.place }), cause: noticeOf(line?.cause ?? error) });
        const lost = await places(this.place)
          ?.whyLost(this.#claim)
          .catch(() => null);
        if (lost) throw new SeatLost(lost);
        if (failures >= (this.record.wasReached ? (tries ?? Number.POSITIVE_INFINITY) : FIRST_TRIES)) throw error;
      }
    }
  }

  /** Ends the stay. With `closesGuest`, the other side is told first, so that it runs `teardown` and cleans up. */
  end(closesGuest: boolean): void {
    if (!this.record.leaving) this.#update({ leaving: closesGuest && this.record.wasReached ? "close" : "release" });
    this.#over.abort(refusal("gitStopped"));
  }

  /** Tries until the seat of a stay that has ended is given back. */
  leave(): Promise<void> {
    this.#left ??= (async () => {
      await this.#acquiring?.catch(() => {});
      if (this.record.leaving === "close") {
        const close = (line: Line): Promise<unknown> => line.call("guest.close", { key: this.key, env: this.sentEnv });
        // A seat that is given back takes the guest with it, and must not wait for a link.
        await this.reach(close, { tries: this.keepsSeat ? undefined : 1 }).catch(logFault);
        this.#update({ leaving: "release" });
      }
      if (this.seat && !this.keepsSeat) this.uses.links.close(this.seat);
      const release = async (): Promise<boolean> => {
        await this.uses.places(this.place)?.release(this.#claim);
        return true;
      };
      while (!(await release().catch(() => false))) await sleep(RELEASE_AGAIN_MS, undefined, { ref: false });
      this.uses.stays.delete("", this.key);
    })();
    return this.#left;
  }

  get #claim(): Claim {
    return { key: this.key, session: this.record.session, env: this.env };
  }

  #found(): Place {
    const place = this.uses.places(this.place);
    if (place) return place;
    throw refusal("placeUnknown", { name: this.place, known: placeNames(this.uses.settings.current()) });
  }

  #update(change: Partial<StayRecord>): void {
    this.record = { ...this.record, ...change };
    this.uses.stays.put("", this.key, this.record);
  }
}
