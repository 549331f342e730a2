import * as z from "zod/mini";
import { notice } from "../../../i18n/errors.ts";
import type { Notice } from "../../../model/notice.ts";
import { capacityOf } from "../../../model/settings.ts";
import { atTime } from "../../../platform/clock.ts";
import { Records } from "../../../platform/database/records.ts";
import { background } from "../../../platform/faults.ts";
import type { Env } from "../../../platform/paths.ts";
import type { Core } from "../../sessions/index.ts";
import type { Claim, Place, Seat } from "../place.ts";
import { readPool } from "./definition.ts";
import { Job, mayPass, type Waiting } from "./job.ts";
import { Kubectl } from "./kubectl.ts";
import { deadlineFor, jobManifest, RENEWAL_SHARE } from "./manifest.ts";
import { Slots } from "./slots.ts";

/** Stored before the Job is made, under its claim's key. With it a Job is found also after its pool's settings change. */
const StoredJob = z.object({
  target: z.object({ pool: z.string(), context: z.string(), namespace: z.string() }),
  container: z.string(),
  session: z.object({ id: z.string(), repo: z.string() }),
  abandonAfterSeconds: z.number(),
  createdAt: z.number(),
  renewedAt: z.number(),
});
type StoredJob = z.infer<typeof StoredJob>;

const RENEWAL_RETRY_MS = 60_000;

const jobOf = (key: string, { target, container }: StoredJob, env: Env): Job =>
  new Job(new Kubectl(target, env), key, container);

const renewalPause = ({ abandonAfterSeconds }: StoredJob): number => abandonAfterSeconds * 1000 * RENEWAL_SHARE;

/** Its deadline has ended it, and the cluster has cleared it away. */
const hasExpired = ({ renewedAt, abandonAfterSeconds }: StoredJob): boolean =>
  Date.now() > renewedAt + (deadlineFor(0, abandonAfterSeconds) + abandonAfterSeconds) * 1000;

/** The Kubernetes pools as places. Each seat is a Job. */
export class Pools {
  readonly slots: Slots;
  readonly #jobs: Records<StoredJob>;
  /** Stops the renewal of each Job that is in use. */
  readonly #renewals = new Map<string, () => void>();

  constructor(private readonly uses: Core<"database" | "settings" | "sessions" | "environments">) {
    this.#jobs = new Records(uses.database, "pool-job", StoredJob);
    this.slots = new Slots((pool) => capacityOf(pool, uses.settings.current()));
    uses.settings.watch(() => this.slots.admit());
    for (const { key, value } of this.#jobs.all()) {
      this.slots.hold(value.target.pool, key);
      this.#renewAt(key, value.renewedAt + renewalPause(value));
    }
  }

  /** A pool that has left the settings is still found while it has Jobs. */
  find(pool: string): Place | undefined {
    const hasJobs = (): boolean => this.#jobs.list("").some(({ target }) => target.pool === pool);
    if (!Object.hasOwn(this.uses.settings.current().pools, pool) && !hasJobs()) return undefined;
    return {
      keepsSeats: false,
      acquire: (claim, options) => this.#acquire(pool, claim, options),
      whyLost: (claim) => this.#whyLost(pool, claim),
      release: (claim) => this.#release(claim),
    };
  }

  async #acquire(pool: string, { key, session, env }: Claim, options: Waiting): Promise<Seat> {
    const { settings, sessions } = this.uses;
    // A bad pool is reported at once, and not after the wait for room.
    await readPool(pool, settings.current(), env);
    await this.slots.take(pool, key, {
      signal: options.signal,
      rank: () => sessions.find(session.id)?.queuedAt ?? 0,
      onFull: () => options.waiting(notice("poolFull", { pool, maxPods: capacityOf(pool, settings.current()) })),
    });
    options.waiting(notice("podStarting", { pool }));
    const { target, template, abandonAfterSeconds } = await readPool(pool, settings.current(), env);
    const earlier = this.#jobs.get("", key);
    const stored = earlier ?? {
      target,
      container: template.container,
      session: { id: session.id, repo: session.repo },
      abandonAfterSeconds,
      createdAt: Date.now(),
      renewedAt: Date.now(),
    };
    this.#jobs.put("", key, stored);
    const job = jobOf(key, stored, env);
    try {
      await job.create(jobManifest(template, key, stored.abandonAfterSeconds), options);
    } catch (error) {
      // The cluster made nothing, and would refuse a deletion just the same.
      if (!earlier && !mayPass(error) && !options.signal.aborted) this.#jobs.delete("", key);
      throw error;
    }
    this.#renewAt(key, stored.renewedAt + renewalPause(stored));
    return { prefix: await job.started(options), isSandbox: true };
  }

  async #whyLost(pool: string, { key, env }: Claim): Promise<Notice | null> {
    const stored = this.#jobs.get("", key);
    if (!stored) return notice("podDeleted", { pool });
    const why = await jobOf(key, stored, env).whyLost();
    return why && hasExpired(stored) ? notice("podAbandoned", { pool }) : why;
  }

  async #release({ key, env }: Claim): Promise<void> {
    this.#renewals.get(key)?.();
    this.#renewals.delete(key);
    const stored = this.#jobs.get("", key);
    if (!stored) return this.slots.free(key);
    const job = jobOf(key, stored, env);
    await job.delete().catch((error) => {
      if (!hasExpired(stored)) throw error;
    });
    this.#jobs.delete("", key);
    background(job.podGone().then(() => this.slots.free(key)));
  }

  #renewAt(key: string, time: number): void {
    this.#renewals.get(key)?.();
    this.#renewals.set(
      key,
      atTime(time, () => background(this.#renew(key))),
    );
  }

  async #renew(key: string): Promise<void> {
    const stored = this.#jobs.get("", key);
    if (!stored) return;
    const now = Date.now();
    let pause = renewalPause(stored);
    try {
      const job = jobOf(key, stored, this.uses.environments.of(stored.session));
      await job.setDeadline(deadlineFor((now - stored.createdAt) / 1000, stored.abandonAfterSeconds));
      if (this.#renewals.has(key)) this.#jobs.put("", key, { ...stored, renewedAt: now });
    } catch {
      // The cluster is out of reach, or no client has brought an environment since the daemon started.
      pause = Math.min(pause, RENEWAL_RETRY_MS);
    }
    if (this.#renewals.has(key)) this.#renewAt(key, now + pause);
  }
}
