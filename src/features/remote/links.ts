import { type Connection, connect } from "../../client/connect.ts";
import { CodedError, noticeOf, refusal } from "../../i18n/errors.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import { notice } from "../../protocol/guests.ts";
import type { Seat } from "./place.ts";

/** A link that nothing uses stays this long, for the next message or the landing. */
const LINGER_MS = 30_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;

/** A refusal from there may be stored and shown here, so it must have the shape of one. */
function wellFormed(error: unknown): Error {
  const parsed = notice.safeParse(noticeOf(error));
  return parsed.success ? new CodedError(parsed.data) : refusal("unexpected", { message: parsed.error.message });
}

/** One connection to another machine's daemon. Once closed, it stays closed. */
export class Line {
  readonly #listeners = new Map<string, { onNews(news: unknown): void; onClose(cause: unknown): void }>();

  constructor(private readonly connection: Connection) {
    // This also shows the other side that its owner is there.
    this.#readNews().catch((error) => {
      connection.close(error);
      for (const { onClose } of this.#listeners.values()) onClose(error);
    });
  }

  readonly call: Connection["call"] = (method, params) =>
    this.connection.call(method, params).catch((error) => Promise.reject(wellFormed(error)));

  get closed(): Promise<void> {
    return this.connection.closed;
  }

  /** Why it closed, if it has. */
  get cause(): Error | undefined {
    return this.connection.cause && wellFormed(this.connection.cause);
  }

  /** Returns a function that stops listening. */
  listen(key: string, onNews: (news: unknown) => void, onClose: (cause: unknown) => void): () => void {
    this.#listeners.set(key, { onNews, onClose });
    return () => void this.#listeners.delete(key);
  }

  close(): void {
    this.connection.close();
  }

  async #readNews(): Promise<void> {
    for (;;) for (const [key, news] of await this.call("guest.news", {})) this.#listeners.get(key)?.onNews(news);
  }
}

interface Link {
  line: Promise<Line> | null;
  users: number;
  /** The attempts that have failed since the last that worked. */
  failures: number;
  lingering?: Timer;
}

/** The links to other machines. All seats with one prefix share one, and so share each attempt to make it again. */
export class Links {
  readonly #links = new Map<string, Link>();

  /** Keeps the link while it is not disposed of. */
  hold(seat: Seat): Disposable {
    const link = this.#linkOf(seat);
    link.users++;
    clearTimeout(link.lingering);
    return {
      [Symbol.dispose]: () => {
        if (--link.users > 0) return;
        // Whoever comes next has not waited yet.
        link.failures = 0;
        link.lingering = setTimeout(() => this.close(seat), LINGER_MS).unref();
      },
    };
  }

  /** The open line, or the next attempt at one. */
  open(place: string, seat: Seat, env: () => Env): Promise<Line> {
    const link = this.#linkOf(seat);
    const attempt = async (): Promise<Line> => {
      if (link.failures > 0) await Bun.sleep(Math.min(FIRST_RETRY_MS * 2 ** (link.failures - 1), LAST_RETRY_MS));
      link.failures++;
      // With `app`, ssh gets no terminal on which to ask for a password.
      const connection = await connect({ host: place, prefix: seat.prefix, env: env(), cwd: "/", app: true });
      if (!(await connection.greeted)) throw wellFormed(connection.cause);
      const line = new Line(connection);
      const openedAt = performance.now();
      const forget = (): void => {
        link.line = null;
        // A line that breaks at once is tried no more often than one that cannot be made.
        if (performance.now() - openedAt > 1000) link.failures = 0;
      };
      background(line.closed.then(forget));
      return line;
    };
    link.line ??= attempt().catch((error) => {
      link.line = null;
      throw error;
    });
    return link.line;
  }

  /** Does nothing while the link is in use. */
  close({ prefix }: Seat): void {
    const name = JSON.stringify(prefix);
    const link = this.#links.get(name);
    if (!link || link.users > 0) return;
    this.#links.delete(name);
    clearTimeout(link.lingering);
    link.line?.then((line) => line.close()).catch(() => {});
  }

  #linkOf({ prefix }: Seat): Link {
    return this.#links.getOrInsert(JSON.stringify(prefix), { line: null, users: 0, failures: 0 });
  }
}
