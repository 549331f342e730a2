import { adapterOf, findAgent } from "../../agents/registry.ts";
import { notice, refusal } from "../../i18n/errors.ts";
import { canResume } from "../../model/reducer.ts";
import { isIdle } from "../../model/rest.ts";
import type { Session, StoredMessage } from "../../model/session.ts";
import type { Env, Paths } from "../../platform/paths.ts";
import type { Reserve } from "../accounts/reserve.ts";
import { assertLive, assertNotTakenOver, type Operation } from "../sessions/index.ts";
import { assertSendable, type NewMessage, storeMessage } from "./messages.ts";
import { type AfterTurn, type Driver, Runner, type RunnerUses } from "./runner.ts";

const CONTINUE: NewMessage = { text: "Continue from where you stopped.", automatic: true };

function assertTakesMessages(session: Session): void {
  assertLive(session);
  if (session.landing) throw refusal("sessionLanding", { id: session.id });
}

/** Runs the turns of the sessions that have `runsOn`. */
export interface TurnsElsewhere {
  driver(id: string): Driver;
  /** Asks for a seat for the next turn. False while there is none, and the scheduler is then called again. */
  hasSeat(id: string): boolean;
}

/** The way to a session's agent. A message is only stored here; the scheduler begins its turn. */
export class Turns {
  readonly #runners = new Map<string, Runner>();
  /** The sessions for which `unasked` is running a job. */
  readonly #unasked = new Set<string>();
  /** It belongs to a later feature, which sets it. */
  elsewhere!: TurnsElsewhere;
  #afterTurn: AfterTurn = () => Promise.reject(new Error("setAfterTurn was not called"));

  constructor(private readonly uses: RunnerUses & { paths: Paths; reserve: Reserve }) {
    uses.sessions.events.on("pruned", (id) => this.#runners.delete(id));
  }

  get events(): RunnerUses["events"] {
    return this.uses.events;
  }

  /** What follows a turn belongs to later features, so it is handed in once they exist. */
  setAfterTurn(afterTurn: AfterTurn): void {
    this.#afterTurn = afterTurn;
  }

  driver(id: string): Driver {
    return this.uses.sessions.get(id).runsOn ? this.elsewhere.driver(id) : this.runner(id);
  }

  runner(id: string): Runner {
    return this.#runners.getOrInsertComputed(
      id,
      () => new Runner(this.uses, id, (op, turn) => this.#afterTurn(op, turn)),
    );
  }

  get processCount(): number {
    return [...this.#runners.values()].filter((runner) => runner.hasProcess).length;
  }

  /** Stores a message, which runs as soon as the session and the scheduler allow. */
  submit(id: string, message: NewMessage): StoredMessage {
    assertTakesMessages(this.uses.sessions.get(id));
    assertSendable(message);
    const session = this.uses.setTurn(id, { unasked: this.#unasked.has(id) });
    let stored: StoredMessage | undefined;
    this.uses.sessions.commit(session, () => {
      stored = storeMessage(this.uses, id, { ...message, unasked: session.unasked || undefined });
      return { type: "message", message: stored };
    });
    return stored as StoredMessage;
  }

  /**
   * Joins the running turn. Where that cannot be done, the message waits its turn, and the log says so.
   * A refusal is thrown at once, and not through the promise.
   */
  steer(id: string, message: NewMessage): Promise<void> {
    const { turn, agent } = this.uses.sessions.get(id);
    const stored = this.submit(id, message);
    if (!turn) return Promise.resolve();
    const joining = this.driver(id).steer(stored);
    return joining.then((joined) => void (joined || this.uses.logs.notice(id, notice("steerQueued", { agent }))));
  }

  /** Does nothing to a session that is already under way, so that pressing the key twice sends once. */
  resume(id: string): void {
    const session = this.uses.sessions.get(id);
    assertTakesMessages(session);
    assertNotTakenOver(session);
    if (!isIdle(session)) return;
    if (!canResume(session)) throw refusal("nothingToResume", { id });
    this.uses.sessions.commit(this.uses.setTurn(id, { unasked: this.#unasked.has(id) }), () => ({
      type: "resume",
      message: session.undelivered ? null : storeMessage(this.uses, id, CONTINUE),
    }));
  }

  /** Runs a job that sends or resumes on codiva's own account. Its turn waits while `usageReserve` holds it back. */
  async unasked<Result>(id: string, job: () => Result | Promise<Result>): Promise<Result> {
    const { sessions, environments, reserve } = this.uses;
    const session = sessions.get(id);
    if (!session.runsOn) await reserve.learn(session.agent, { env: environments.of(session) });
    this.#unasked.add(id);
    try {
      return await job();
    } finally {
      this.#unasked.delete(id);
    }
  }

  interrupt(id: string): void {
    this.driver(id).interrupt();
  }

  /** Runs `job` as the session's operation, once its turn and its agent have been ended. */
  whileStopped<Result>(id: string, env: Env, job: (op: Operation) => Result | Promise<Result>): Promise<Result> {
    assertNotTakenOver(this.uses.sessions.get(id));
    const driver = this.driver(id);
    driver.interruptForOtherWork();
    return this.uses.operations.run(id, env, async (op) => {
      await driver.closeProcess();
      return job(op);
    });
  }

  /** Ends the running turn and the old agent. The new one starts with the next message. */
  async switchAgent(id: string, agent: string): Promise<void> {
    const { sessions, logs, environments, probes, paths, setTurn } = this.uses;
    const session = sessions.get(id);
    assertLive(session);
    const settings = this.uses.settings.current();
    const { installHint } = findAgent(settings, agent);
    if (session.agent === agent) return;
    const place = { cwd: paths.home, env: environments.of(session) };
    const { state } = await (await adapterOf(settings, agent)).probe(place);
    if (state === "missing" && !session.runsOn)
      throw refusal("switchTargetMissing", { agent, install: installHint ?? "" });
    const { model } = await probes.configuredFor(agent, settings, place);
    await this.whileStopped(id, place.env, () => {
      const from = sessions.get(id).agent;
      if (from === agent) return;
      const { seq } = logs.append(id, { kind: "divider", from, to: agent });
      sessions.dispatch(id, { type: "switch_agent", agent, lastSeq: seq });
      setTurn(id, { chosenModel: model });
    });
  }

  async stopAll(): Promise<void> {
    await Promise.allSettled([...this.#runners.values()].map((runner) => runner.shutDown()));
  }
}
