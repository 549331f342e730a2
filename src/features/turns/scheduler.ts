import { availableParallelism } from "node:os";
import { notice } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { canBeginTurn } from "../../model/reducer.ts";
import { hasLanded, isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { STATUSES } from "../../model/status.ts";
import { background } from "../../platform/faults.ts";
import type { Reserve } from "../accounts/reserve.ts";
import type { Core, Setter } from "../sessions/index.ts";
import { overflowFor, takesRoom } from "./placing.ts";
import type { Turns } from "./turns.ts";

/** A start is heavy on the processor, so few are under way at once. With one more than there are cores, none stands idle. */
const PARALLEL_STARTS = availableParallelism() + 1;
/** A start that takes longer is waiting on something else, such as `setup`, and makes way. */
const START_MS = 1000;

interface Uses extends Core<"sessions" | "logs" | "environments" | "settings"> {
  turns: Turns;
  reserve: Reserve;
  setTurn: Setter<"turn">;
  setPlace: Setter<"place">;
}

const holdsSlot = ({ status, runsOn }: Session): boolean => STATUSES[status].active && !runsOn;

const waitsForAnother = (session: Session): boolean => session.after !== null && isLive(session);

/**
 * Decides when each waiting message begins its turn. It keeps no queue of its own: whenever a message may have become
 * able to run, it reads the sessions as they are.
 */
export class Scheduler {
  #starts = 0;
  #advancing = false;
  #paused: { note: Notice | null } | undefined;
  /** The sessions that have just been queued or promoted. A turn that cannot begin at once begins by itself later. */
  readonly #justAsked = new Set<string>();
  /** The tasks that wait for another. Without this, clearing many sessions would look at all of them for each. */
  readonly #followers: Set<string>;

  constructor(private readonly uses: Uses) {
    this.#followers = new Set(uses.sessions.where(waitsForAnother).map(({ id }) => id));
    uses.settings.watch(() => this.advance());
    uses.reserve.events.on("changed", () => this.advance());
    uses.sessions.events.on("changed", (session, previous) => {
      if (waitsForAnother(uses.sessions.get(session.id))) this.#followers.add(session.id);
      else this.#followers.delete(session.id);
      const mayHaveEnded =
        previous && (isLive(previous) !== isLive(session) || hasLanded(previous) !== hasLanded(session));
      // The awaited session may have ended while a new task was being checked.
      if (mayHaveEnded || (!previous && session.after)) this.followDependencies();
      if (canBeginTurn(session) && previous?.status !== "queued") this.#justAsked.add(session.id);
      // Room that comes free elsewhere may take a task that overflows.
      if (canBeginTurn(session) || (previous && takesRoom(previous) && !takesRoom(session))) this.advance();
    });
  }

  /** No further turn begins. What waits stays stored, for the next daemon. */
  pause(note: Notice | null = null): void {
    this.#paused = { note };
    this.advance();
  }

  promote(id: string): void {
    const first = Math.min(...[this.uses.sessions.get(id), ...this.#waiting()].map(({ queuedAt }) => queuedAt));
    this.#justAsked.add(id);
    this.uses.setTurn(id, { queuedAt: first - 1, unasked: false });
  }

  /** Lets each task that waits for another session go on, or hands it to the user if that session was given up. */
  followDependencies(): void {
    const { sessions, logs } = this.uses;
    for (const id of [...this.#followers]) {
      const { awaits } = sessions.get(id);
      const left = awaits.filter((one) => !hasLanded(sessions.find(one) ?? { status: "discarded", prs: [] }));
      const after = left.find((one) => !sessions.find(one) || !isLive(sessions.get(one)));
      if (after) {
        const error = notice("dependencyLost", { id, after });
        logs.notice(id, error, { level: "warning" });
        sessions.dispatch(id, { type: "dependency_lost", error });
      } else if (left.length < awaits.length) sessions.dispatch(id, { type: "awaits", ids: left });
    }
  }

  /** Begins every turn that can begin now. */
  advance(): void {
    // The changes that this makes come back as events, and none of them lets another turn begin.
    if (this.#advancing) return;
    this.#advancing = true;
    try {
      this.#beginTurns();
    } finally {
      this.#justAsked.clear();
      this.#advancing = false;
    }
  }

  /**
   * Makes a handler that changes the queue before any turn begins. The first command after a restart brings the
   * environment that queued turns wait for, so they would otherwise begin as soon as it looks up its session.
   */
  beforeAdvancing<Args extends unknown[], Result>(handler: (...args: Args) => Result): (...args: Args) => Result {
    return (...args) => {
      this.#advancing = true;
      try {
        return handler(...args);
      } finally {
        this.#advancing = false;
        this.advance();
      }
    };
  }

  #waiting(): Session[] {
    return this.uses.sessions.where(canBeginTurn).sort((a, b) => a.queuedAt - b.queuedAt);
  }

  #beginTurns(): void {
    const { sessions, environments, settings, turns } = this.uses;
    const waiting = this.#waiting();
    if (waiting.length === 0) return;
    let freeSlots = settings.current().maxRunning - sessions.where(holdsSlot).length;
    const memory = this.uses.reserve.holdOnMemory();
    for (const session of waiting) {
      const { id } = session;
      if (this.#paused) {
        if (this.#paused.note) sessions.setNote(id, "turn", this.#paused.note);
        continue;
      }
      const hold = this.#holdOn(session, memory);
      const note = environments.find(session) ? hold : notice("waitingForClient");
      if (session.status === "queued") sessions.setNote(id, "turn", note);
      // A session whose background tasks run holds its slot already.
      const slots = holdsSlot(session) || session.runsOn ? 0 : 1;
      const isFull = note ? note === memory : slots > 0 && freeSlots <= 0;
      if (isFull && this.#overflow(session)) turns.elsewhere.hasSeat(id);
      if (note || (slots > 0 && freeSlots <= 0)) continue;
      if (session.runsOn && !turns.elsewhere.hasSeat(id)) continue;
      if (this.#starts >= PARALLEL_STARTS && !turns.driver(id).hasProcess) continue;
      freeSlots -= slots;
      this.#begin(id);
    }
  }

  /** Why a turn that would begin by itself must wait. A queued message to an agent that is up takes no more memory. */
  #holdOn({ id, agent, checkout, unasked, runsOn }: Session, memory: Notice | null): Notice | null {
    const { reserve, turns } = this.uses;
    if (runsOn) return null;
    const waitsOnMemory = memory && (unasked || !(this.#justAsked.has(id) || turns.runner(id).hasProcess));
    return (unasked && reserve.holdOn(agent, checkout)) || (waitsOnMemory ? memory : null);
  }

  /** True if the session now runs elsewhere. */
  #overflow(session: Session): boolean {
    const { sessions, settings, setPlace } = this.uses;
    if (!session.mayOverflow) return false;
    const runsOn = overflowFor(session, settings.forRepository(session.checkout), sessions.all());
    if (!runsOn) return false;
    setPlace(session.id, { runsOn, mayOverflow: false });
    sessions.setNote(session.id, "turn", null);
    return true;
  }

  #begin(id: string): void {
    const message = this.uses.sessions.dispatch(id, { type: "begin_turn" }).turn?.message;
    if (!message) return;
    this.#starts++;
    const makeWay = (): void => {
      this.#starts--;
      this.advance();
    };
    background(Promise.race([this.uses.turns.driver(id).startTurn(message), Bun.sleep(START_MS)]).finally(makeWay));
  }
}
