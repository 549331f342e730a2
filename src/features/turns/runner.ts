import * as z from "zod/mini";
import { isSlashCommand } from "../../agents/contract.ts";
import { notice, noticeOf } from "../../i18n/errors.ts";
import { isWorking } from "../../model/rest.ts";
import type { Session, StoredMessage } from "../../model/session.ts";
import type { Mode } from "../../model/settings.ts";
import type { Records } from "../../platform/database/records.ts";
import { background, logFault } from "../../platform/faults.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Preparation, Prepared } from "../workspaces/preparation.ts";
import { AgentProcess, type Ending, type ProcessOwner, type ProcessUses } from "./agent-process.ts";
import { failureOf, reportFailure } from "./failures.ts";
import { contextFor } from "./handoff.ts";
import { awaitOpening, type LaunchUses, launchOf, termsOf } from "./launch.ts";
import { loadMessage } from "./messages.ts";

/** Where the conversation and the log stood when a turn ended, which is where a fork starts from. */
export const TurnEnd = z.object({
  agent: z.string(),
  conversation: z.nullable(
    z.object({
      id: z.string(),
      seenThrough: z.number(),
      memo: z.optional(z.record(z.string(), z.union([z.string(), z.number()]))),
      fork: z.optional(z.object({ anchor: z.nullable(z.string()), cwd: z.string() })),
    }),
  ),
  anchor: z.nullable(z.string()),
  lastSeq: z.number(),
});
export type TurnEnd = z.infer<typeof TurnEnd>;

export interface EndedTurn {
  number: number;
  /** Set if a command of the agent's may have been killed halfway: the time from which such commands ran. */
  cutSince: number | null;
  /** Lets the session's status say that the turn has ended. */
  conclude(): void;
}

/** What follows a turn, inside the session's operation. It must call `conclude`. */
export type AfterTurn = (op: Operation, turn: EndedTurn) => Promise<void>;

export interface RunnerUses extends ProcessUses, LaunchUses, Core<"environments" | "operations"> {
  preparation: Preparation;
  /** By session and turn number. */
  turnEnds: Records<TurnEnd>;
}

/** Takes a session through its turns: a `Runner` on this machine, or features/remote on another. */
export type Driver = Pick<
  Runner,
  "hasProcess" | "startTurn" | "interrupt" | "interruptForOtherWork" | "closeProcess" | "steer" | "setMode" | "setModel"
>;

/** How soon parking is tried again, while a request or a server keeps the agent. */
const RECHECK_SECONDS = 2;

interface Agent {
  process: AgentProcess;
  /** What the process was started with. "refused" once it could not take a new mode or model. */
  terms: unknown[] | "refused";
}

/**
 * Drives one session's agent. A turn holds the session's operation twice: from its start until the agent has the
 * message, and from the agent's last event until the turn is saved. In between, the session's status keeps others out.
 */
export class Runner implements ProcessOwner {
  #agent: Agent | null = null;
  #start = new AbortController();
  /** When the agent began the work that is under way, background tasks of earlier turns included. */
  #workingSince = 0;
  #lastOperation: Promise<unknown> = Promise.resolve();
  #parking: Timer | undefined;

  constructor(
    private readonly uses: RunnerUses,
    private readonly id: string,
    private readonly afterTurn: AfterTurn,
  ) {}

  get #session(): Session {
    return this.uses.sessions.get(this.id);
  }

  get hasProcess(): boolean {
    return this.#agent !== null;
  }

  /** Runs the turn that the session has just begun. Resolves when the agent has been given the message. */
  async startTurn(message: StoredMessage): Promise<void> {
    clearTimeout(this.#parking);
    this.#start = new AbortController();
    const { signal } = this.#start;
    const { turns, tasks } = this.#session;
    if (tasks.length === 0) this.#workingSince = Date.now();
    const isCurrent = (): boolean => !signal.aborted && this.#session.turns === turns && this.#session.turn !== null;
    const start = async (op: Operation): Promise<void> => {
      if (!isCurrent()) return;
      try {
        // An operation gets a few seconds to finish when it is stopped, but a start ends at once.
        const process = await this.#readyProcess({ ...op, signal: AbortSignal.any([op.signal, signal]) }, message);
        if (process && isCurrent()) this.#send(process, message);
      } catch (error) {
        await this.closeProcess();
        throw error;
      }
    };
    await this.#run(start).catch((error) => {
      if (isCurrent()) reportFailure(this.uses, this.id, failureOf("failed", noticeOf(error)));
    });
  }

  async #run(job: (op: Operation) => Promise<void>): Promise<void> {
    const running = this.uses.operations.run(this.id, this.uses.environments.of(this.#session), job);
    this.#lastOperation = running.catch(() => {});
    await running;
  }

  /** Null if the agent failed as it opened. Its own event then ends the turn. */
  async #readyProcess(op: Operation, message: StoredMessage): Promise<AgentProcess | null> {
    const workspace = await this.uses.preparation.prepare(op);
    // The agent opens while `setup` runs. Both must be over before the operation is, whichever fails.
    const opening = this.#reuseOrOpen(op, workspace, message);
    await Promise.allSettled([opening, workspace.whole]);
    await workspace.whole;
    return opening;
  }

  async #reuseOrOpen(op: Operation, workspace: Prepared, message: StoredMessage): Promise<AgentProcess | null> {
    // A turn that the agent began by itself just now must not take the message's place.
    await this.#agent?.process.interrupt();
    const { checkout, tasks } = this.#session;
    const terms = termsOf(this.#session, this.uses.settings.forRepository(checkout), workspace);
    const known = this.#agent;
    if (known && known.process.state !== "closed" && known.terms !== "refused") {
      // Background tasks would end with their process, so a change waits for them.
      if (tasks.length > 0 || Bun.deepEquals(terms, known.terms)) return known.process;
    }
    await this.closeProcess();
    const { adapter, options } = await launchOf(this.uses, op, workspace, message);
    const process = new AgentProcess(this.uses, this.id, this, adapter, options);
    this.#agent = { process, terms };
    return (await awaitOpening(this.uses, op, process, options)) ? process : null;
  }

  #send(process: AgentProcess, { seq }: StoredMessage): void {
    const { sessions, logs } = this.uses;
    const session = sessions.dispatch(this.id, { type: "workspace_ready" });
    const { text, images, byUser } = loadMessage(logs, this.id, seq);
    const takesImages = session.capabilities?.images ?? false;
    if (images.length > 0 && !takesImages)
      logs.notice(this.id, notice("imagesNotTaken", { agent: session.agent }), { level: "warning" });
    if (logs.page(this.id, seq + 1, 50).some(({ kind }) => kind === "assistant" || kind === "tool"))
      logs.notice(this.id, notice("queuedMessageSent"));
    // An agent knows its own commands only at the very start of a message, so the context waits for the next one.
    const isCommand = isSlashCommand(text);
    const context = isCommand ? "" : contextFor(logs, session);
    process.send({ text: context + text, images: takesImages ? images : [], byUser }, () => {
      if (!isCommand) sessions.dispatch(this.id, { type: "briefed", count: session.briefings.length });
      sessions.dispatch(this.id, { type: "delivered", seq });
    });
  }

  /** The status changes at once; the agent follows. With `keepsPrompt`, a new message does not replace an unsent one. */
  interrupt({ keepsPrompt = false } = {}): void {
    const before = this.#session;
    if (isWorking(before)) this.uses.logs.notice(this.id, notice("turnInterrupted"));
    this.uses.sessions.dispatch(this.id, { type: "interrupt", keepsPrompt });
    if (!isWorking(before)) return;
    this.#start.abort();
    // Only the end of its process is sure to end an agent's background tasks.
    const stopped = before.tasks.length > 0 ? this.closeProcess() : this.#agent?.process.interrupt();
    background(this.#finish(before.turns, { cutShort: true, conclude: () => {} }, stopped));
  }

  endTurn(ending: Ending): Promise<void> {
    const { turns, tasks } = this.#session;
    // After a fault, nothing may go on that the session does not show.
    const mustClose = ending.cutShort && tasks.length > 0;
    return this.#finish(turns, ending, mustClose ? this.closeProcess() : undefined);
  }

  async #finish(number: number, ending: Ending, stopped: Promise<void> | undefined): Promise<void> {
    const cutSince = ending.cutShort ? this.#workingSince : null;
    const conclude = (): void => {
      background(Promise.try(() => this.#noteEnd(number, ending.anchor)));
      ending.conclude();
    };
    try {
      await this.#run(async (op) => {
        await stopped;
        if (this.#agent?.process.state === "closed") await this.closeProcess();
        await this.afterTurn(op, { number, cutSince, conclude });
        if (isWorking(this.#session)) return;
        // What cures a fault, such as a login or the agent's own settings, may be read only at a start.
        if (this.#agent?.terms === "refused" || this.#session.problems.turn) await this.closeProcess();
        this.#parkLater();
      });
    } catch (error) {
      logFault(error);
      if (this.#session.turns === number) reportFailure(this.uses, this.id, failureOf("failed", noticeOf(error)));
      await this.closeProcess();
    }
  }

  #noteEnd(turn: number, anchor: string | undefined): void {
    const { turnEnds, logs } = this.uses;
    const { agent, conversations } = this.#session;
    turnEnds.put(this.id, String(turn), {
      agent,
      conversation: conversations[agent] ?? null,
      anchor: anchor ?? turnEnds.get(this.id, String(turn))?.anchor ?? null,
      lastSeq: logs.total(this.id),
    });
  }

  /** An idle agent is closed after a while. The next message opens its conversation again. */
  #parkLater(least = 0): void {
    clearTimeout(this.#parking);
    if (!this.#agent) return;
    const park = (): void => {
      if (isWorking(this.#session)) return;
      if (this.#session.requests.length > 0 || this.#agent?.process.hasBackgroundWork) this.#parkLater(RECHECK_SECONDS);
      else background(this.closeProcess());
    };
    this.#parking = setTimeout(park, Math.max(this.uses.settings.current().parkAfterSeconds, least) * 1000);
  }

  processEnded(process: AgentProcess): void {
    if (this.#agent?.process !== process) return;
    this.#agent = null;
    clearTimeout(this.#parking);
    const { nextMode } = this.#session;
    if (nextMode) this.uses.setTurn(this.id, { mode: nextMode, nextMode: null });
  }

  async closeProcess(): Promise<void> {
    await this.#agent?.process.close();
  }

  /** Until the next message, the agent begins no turn by itself, and nothing that it left changes the files. */
  async keepStill(): Promise<void> {
    const process = this.#agent?.process;
    await (process?.hasBackgroundWork ? process.close() : process?.interrupt());
  }

  /** Resolves once the turn has ended and is saved, and the agent is gone. */
  async shutDown(): Promise<void> {
    this.interruptForOtherWork();
    await this.#lastOperation;
    await this.closeProcess();
  }

  /** The user did not ask for this stop, so a prompt that the agent never got is still wanted. */
  interruptForOtherWork(): void {
    if (isWorking(this.#session) || this.#session.requests.length > 0) this.interrupt({ keepsPrompt: true });
  }

  /** True if the message joined the running turn. */
  async steer({ seq }: StoredMessage): Promise<boolean> {
    const process = this.#agent?.process;
    if (process?.state !== "working" || !this.#session.capabilities?.steer) return false;
    if (!(await process.connection.steer(loadMessage(this.uses.logs, this.id, seq)))) return false;
    this.uses.sessions.dispatch(this.id, { type: "steered", seq });
    return true;
  }

  async setMode(mode: Mode): Promise<void> {
    const { setTurn } = this.uses;
    if (mode === (this.#session.nextMode ?? this.#session.mode)) return;
    setTurn(this.id, { nextMode: mode });
    const inForce = await this.#reconfigure((process) => process.connection.setMode(mode));
    const { nextMode, mode: current } = this.#session;
    if (nextMode === mode && (inForce || current === mode)) setTurn(this.id, { mode, nextMode: null });
  }

  async setModel(model: string | null): Promise<void> {
    this.uses.setTurn(this.id, { chosenModel: model });
    await this.#reconfigure((process) => process.connection.setModel(model));
  }

  /** True if the change is in force now. If the agent cannot take it, the next turn gets a new process. */
  async #reconfigure(change: (process: AgentProcess) => Promise<boolean>): Promise<boolean> {
    const agent = this.#agent;
    if (!agent) return true;
    const { process } = agent;
    if (process.state !== "closed" && (await process.opened) && (await change(process).catch(() => false))) return true;
    agent.terms = "refused";
    if (!isWorking(this.#session)) await process.close();
    return this.#agent !== agent;
  }
}
