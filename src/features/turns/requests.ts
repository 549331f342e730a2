import { notice } from "../../i18n/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Ask, PermissionAsk, Reply } from "../../model/request.ts";
import type { Session } from "../../model/session.ts";
import { Emitter } from "../../platform/emitter.ts";
import { leavesSandbox, type Rules } from "../permissions/rules.ts";
import type { Core } from "../sessions/index.ts";

const ALLOW: Reply = { kind: "allow", unasked: true };
const CANCEL: Reply = { kind: "cancel" };

/** Agents' requests that wait for the user. Each gets exactly one reply, whatever becomes of its turn. */
export class Requests {
  readonly events = new Emitter<{ replied: [id: string, requestId: string, reply: Reply] }>();
  readonly #waiting = new Map<string, Map<string, (reply: Reply) => void>>();

  constructor(private readonly uses: Core<"sessions" | "logs"> & { rules: Rules }) {
    uses.sessions.events.on("changed", ({ id }) => {
      const { requests } = uses.sessions.get(id);
      for (const [requestId, reply] of this.#waiting.get(id) ?? []) {
        if (!requests.some((request) => request.id === requestId)) reply(CANCEL);
      }
    });
  }

  ask(id: string, ask: Ask, signal?: AbortSignal): Reply | Promise<Reply> {
    const { sessions, logs } = this.uses;
    const before = sessions.get(id);
    if (signal?.aborted) return CANCEL;
    if (ask.kind === "permission" && this.#allows(before, ask)) return ALLOW;
    // Those that wait count too, since all are stored with each change to the session.
    if (Buffer.byteLength(JSON.stringify([...before.requests, ask])) > LIMITS.requestBytes) {
      const megabytes = LIMITS.requestBytes / 2 ** 20;
      logs.notice(id, notice("requestTooLarge", { megabytes }), { level: "warning" });
      return { kind: "deny", reason: `The request is over ${megabytes} MB, too large to show. Split it up.` };
    }
    if (before.requests.length >= LIMITS.waitingRequests) return { kind: "deny", reason: "Too many requests wait." };
    const shown = ask.kind === "permission" ? { ...ask, outsideSandbox: leavesSandbox(before, ask) } : ask;
    const { requestCount } = sessions.dispatch(id, { type: "ask", ask: shown });
    if (requestCount === before.requestCount) return CANCEL;

    const requestId = `r${requestCount}`;
    const waiting = this.#waiting.getOrInsert(id, new Map());
    signal?.addEventListener("abort", () => this.reply(id, requestId, CANCEL), { once: true });
    return new Promise((resolve) => {
      waiting.set(requestId, (reply) => {
        waiting.delete(requestId);
        if (waiting.size === 0) this.#waiting.delete(id);
        resolve(reply);
      });
    });
  }

  /** A user who asked for a plan approves it, and any change before it, also in `full`. */
  #allows(session: Session, ask: PermissionAsk): boolean {
    const isCapped = session.planning && session.mode === "full";
    return this.uses.rules.allows(isCapped ? { ...session, mode: "auto" } : session, ask);
  }

  reply(id: string, requestId: string, reply: Reply): void {
    this.#waiting.get(id)?.get(requestId)?.(reply);
    this.events.emit("replied", id, requestId, reply);
    this.uses.sessions.dispatch(id, { type: "settled", requestId });
  }

  /** After a new rule or a new mode, answers the requests that no longer need the user. */
  reconsider(id: string): void {
    const session = this.uses.sessions.get(id);
    // Only the machine that has the files can tell where an edit would land.
    if (session.runsOn) return;
    for (const request of session.requests) {
      if (request.kind === "permission" && this.#allows(session, request)) this.reply(id, request.id, ALLOW);
    }
  }
}
