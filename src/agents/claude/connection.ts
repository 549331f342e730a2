import { readFileSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Query, SDKUserMessage, Settings } from "@anthropic-ai/claude-agent-sdk";
import { CodedError, messageOf, notice, noticeOf } from "../../i18n/errors.ts";
import type { Conversation } from "../../model/session.ts";
import type { Mode } from "../../model/settings.ts";
import type { Listener } from "../../platform/listeners.ts";
import { within } from "../../platform/within.ts";
import type { Program } from "../child.ts";
import { Confinement, getsSandbox, refusingChanges, wantsSandbox } from "../confinement.ts";
import type { Agent, AgentConnection, AgentHost, Message, OpenOptions } from "../contract.ts";
import { adapterFailure, causeOf } from "../failure.ts";
import { assertMayRunOutside } from "../own-programs.ts";
import { titlePrompt } from "../tool-calls.ts";
import { CommandOutput } from "./command-output.ts";
import { filesWithPrograms } from "./direct-programs.ts";
import { commandsOf } from "./inquiries.ts";
import { conversationOptions, queryOptions } from "./options.ts";
import { Permissions } from "./permissions.ts";
import { SdkProcess } from "./process.ts";
import { ClaudeSandbox } from "./sandbox.ts";
import { Translator } from "./translator.ts";
import { NOTHING_SPENT, type Totals, totalsOf } from "./usage.ts";

/** What the pinned SDK can do beyond its published types. */
interface Session extends Query {
  interrupt(options?: { cancelQueued: boolean }): ReturnType<Query["interrupt"]>;
  getSettings(): Promise<{ effective: Settings; applied?: { model?: string; effort?: string | null } }>;
  getTaskOutput(task: string): Promise<{ output: string }>;
  generateSessionTitle(description: string, options: { persist: boolean }): Promise<string | null>;
}

const TOTALS_DEADLINE_MS = 5000;
const TOO_OLD = /unknown option|does not honor|update Claude Code/i;
/** Claude Code keeps what these commands choose only as long as its process. */
const CHOICE_COMMAND = /^\/(model|effort)\s+(\S+)/;
const CONVERSATION_LOST = /No (conversation|message) found|--resume requires a valid session/;

function contentOf({ text, images }: Message): SDKUserMessage["message"]["content"] {
  if (images.length === 0) return text;
  const blocks = images.map(({ path, mediaType }) => ({
    type: "image" as const,
    source: { type: "base64" as const, media_type: mediaType as "image/png", data: readFileSync(path, "base64") },
  }));
  return text ? [...blocks, { type: "text", text }] : blocks;
}

/** On a subscription, the answer also waits for the plan's limits from the network. */
async function totalsNow(session: Session): Promise<Totals | null> {
  const asked = session.usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET({ skipBehaviors: true });
  const totals = asked.then((usage) => totalsOf(usage.session.total_cost_usd, usage.session.model_usage));
  return Promise.race([totals, setTimeout(TOTALS_DEADLINE_MS, null, { ref: false })]).catch(() => null);
}

export class ClaudeConnection implements AgentConnection {
  readonly #agent: Agent;
  readonly #program: Program;
  readonly #options: OpenOptions;
  readonly #host: AgentHost;
  readonly #permissions: Permissions;
  readonly #confinement: Confinement | null;
  readonly #ended: Promise<void>;
  #process?: SdkProcess;
  #session?: Session;
  #input?: ReadableStreamDefaultController<SDKUserMessage>;
  #translator?: Translator;
  #titleFor: string | null;
  #choice: RegExpExecArray | null = null;
  #paysByUse = false;
  #closing = false;

  constructor(agent: Agent, program: Program, options: OpenOptions, host: AgentHost) {
    this.#agent = agent;
    this.#program = program;
    this.#options = options;
    const asked = refusingChanges(host, options);
    this.#confinement = getsSandbox(options, program.env) ? new Confinement(options, asked) : null;
    if (wantsSandbox(options) && !this.#confinement)
      assertMayRunOutside(agent.label, options.reach, filesWithPrograms(program.env, options));
    this.#host = this.#confinement?.host ?? asked;
    this.#titleFor = options.titleFor;
    this.#permissions = new Permissions(options, this.#host, program.env);
    this.#ended = this.#run();
  }

  send(message: Message): void {
    this.#choice = CHOICE_COMMAND.exec(message.text);
    try {
      this.#enqueue(message);
    } catch (error) {
      this.#host.emit({ type: "failure", cause: "failed", message: messageOf(error), notice: noticeOf(error) });
    }
  }

  async steer(message: Message): Promise<boolean> {
    if (!this.#translator?.turns.canJoin) return false;
    this.#enqueue(message);
    return true;
  }

  interrupt(): void {
    const [session, translator] = [this.#session, this.#translator];
    if (!session || !translator) return;
    translator.turns.interrupting();
    void this.#stop(session, translator);
  }

  async setMode(mode: Mode): Promise<boolean> {
    // The sandbox is chosen when the process starts.
    if ((mode === "full") !== (this.#options.mode === "full")) return false;
    this.#permissions.mode = mode;
    return true;
  }

  async setModel(model: string | null): Promise<boolean> {
    try {
      const configured = async (): Promise<string | undefined> => (await this.#settings().catch(() => null))?.model;
      await this.#session?.setModel(model ?? this.#program.env.ANTHROPIC_MODEL ?? (await configured()));
      return !!this.#session;
    } catch {
      return false;
    }
  }

  async listeners(): Promise<Listener[]> {
    return this.#process?.child.listeners() ?? [];
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.#process?.child.end();
    await this.#ended;
  }

  async #stop(session: Session, { tasks, turns }: Translator): Promise<void> {
    // The SDK writes a request at once and a message a few ticks later, so an interrupt could overtake its message.
    await setImmediate();
    const stops = tasks.ids.map((id) => session.stopTask(id));
    await Promise.allSettled([...stops, session.interrupt({ cancelQueued: true })]);
    if (!this.#session) return;
    turns.interrupted();
    tasks.flush();
  }

  async #settings(): Promise<Settings> {
    return (await this.#session?.getSettings())?.effective ?? {};
  }

  #enqueue(message: Message): void {
    const [content, uuid] = [contentOf(message), crypto.randomUUID()];
    this.#translator?.turns.sent(uuid);
    const origin = message.byUser ? ({ kind: "human" } as const) : undefined;
    this.#input?.enqueue({ type: "user", uuid, origin, parent_tool_use_id: null, message: { role: "user", content } });
  }

  /** Claude Code may have refused the value, so it is asked what holds. If it cannot say, the typed value counts. */
  async #keepChoice(session: Session): Promise<void> {
    const [, name, typed = null] = this.#choice ?? [];
    this.#choice = null;
    if (!name) return;
    const { applied } = (await within(TOTALS_DEADLINE_MS, session.getSettings()).catch(() => null)) ?? {};
    const value = typed === "default" || typed === "auto" ? null : applied ? (applied[name as "model"] ?? null) : typed;
    this.#host.emit({ type: "chosen", choices: name === "model" ? { chosenModel: value } : { effort: value } });
  }

  /** The title is requested after the model's first words, so that it does not delay the turn's own request. */
  #requestTitle(session: Session): void {
    const prompt = this.#titleFor;
    this.#titleFor = null;
    if (!prompt) return;
    session.generateSessionTitle(titlePrompt(prompt), { persist: true }).then(
      (title) => {
        if (title && this.#session) this.#host.emit({ type: "title", title });
        this.#reportCost(session);
      },
      () => {},
    );
  }

  /** Reports the cost so far, since a killed turn has no result to state it. A subscription does not need this. */
  #reportCost(session: Session): void {
    if (this.#paysByUse)
      void totalsNow(session).then((totals) => totals && this.#session && this.#translator?.spent(totals));
  }

  async #run(): Promise<void> {
    const { conversation } = this.#options;
    try {
      await this.#runProcess(conversation).catch((error: unknown) => {
        if (!conversation || !CONVERSATION_LOST.test(messageOf(error))) throw error;
        return this.#runProcess(null);
      });
    } catch (error) {
      const message = messageOf(error);
      const tooOld = notice("agentTooOld", { agent: this.#agent.label, command: "claude update", message });
      const words = error instanceof CodedError ? error.notice : TOO_OLD.test(message) ? tooOld : undefined;
      if (!this.#closing) this.#host.emit({ type: "failure", cause: causeOf({ message }), message, notice: words });
    }
    const message = await this.#process?.child.closed;
    await this.#confinement?.close();
    this.#host.emit({ type: "closed", message: this.#closing ? undefined : message });
  }

  /** Runs one process to its end. Throws if it never became ready. */
  async #runProcess(conversation: Conversation | null): Promise<void> {
    const { query } = await import("@anthropic-ai/claude-agent-sdk/core");
    if (this.#closing) return;
    const opening = conversationOptions({ conversation });
    const id = opening.sessionId ?? opening.resume ?? "";
    const sandbox = this.#confinement && new ClaudeSandbox(this.#confinement, this.#options, this.#program.env, id);
    this.#permissions.sandbox = sandbox;
    if (!conversation && sandbox && sandbox.confinement.network !== this.#options.reach.network)
      this.#host.emit({ type: "notice", level: "warning", notice: notice("claudeLimitsHosts") });
    const session = query({
      prompt: new ReadableStream<SDKUserMessage>({
        start: (input) => {
          this.#input = input;
        },
      }),
      options: {
        ...queryOptions(this.#program, this.#options, sandbox),
        ...opening,
        ...this.#permissions.callbacks,
        onElicitation: async ({ serverName: server, message, url = "" }) => {
          const words = notice("mcpFormDeclined", { server, message: `${message} ${url}`.trim() });
          this.#host.emit({ type: "notice", level: "warning", notice: words });
          return { action: "decline" };
        },
        spawnClaudeCodeProcess: ({ args, env }) => {
          this.#process = new SdkProcess([...(sandbox?.start ?? []), ...this.#program.argv, ...args], {
            cwd: this.#options.cwd,
            env,
          });
          return this.#process;
        },
      },
    }) as Session;
    this.#session = session;
    try {
      const translator = await this.#initialize(session, conversation);
      await this.#listen(session, translator, id, !!conversation);
    } finally {
      this.#session = undefined;
      this.#translator?.tasks.discard();
      session.close();
      await this.#process?.child.end();
    }
  }

  async #initialize(session: Session, conversation: Conversation | null): Promise<Translator> {
    const { commands, account, models } = await session.initializationResult().catch(async (error: unknown) => {
      // A process that still runs was turned down by the SDK, which then knows best why.
      const hasExited = this.#process?.exitCode === 0 && !this.#process.killed;
      await this.#process?.child.end();
      const said = await this.#process?.child.closed;
      throw new Error(said && (hasExited || !/^(exit \d+|SIG\w+)$/.test(said)) ? said : messageOf(error));
    });
    this.#host.emit({ type: "commands", commands: commandsOf(commands) });
    const { effort } = this.#options;
    // Claude Code passes over an effort that it does not know.
    if (effort && !models.some(({ supportedEffortLevels }) => supportedEffortLevels?.some((level) => level === effort)))
      this.#host.emit({
        type: "notice",
        level: "warning",
        notice: notice("agentLacksEffort", { agent: this.#agent.label, effort }),
      });
    this.#paysByUse = !account?.subscriptionType;
    const memo = conversation?.fork ? undefined : conversation?.memo;
    this.#translator = new Translator(this.#options.cwd, memo, (event) => this.#host.emit(event));
    if (conversation) {
      const reported: Totals | null = memo ? { ...NOTHING_SPENT, ...memo } : null;
      this.#translator.resumeAt(await totalsNow(session), reported);
      // A resumed conversation remembers its last model, also one that the user has since given up.
      if (!this.#options.model) await this.setModel(null);
    }
    return this.#translator;
  }

  #emitReady(conversationId: string, resumed: boolean): void {
    const sandboxed = this.#confinement !== null;
    this.#host.emit({ type: "ready", conversationId, resumed, capabilities: this.#agent.capabilities, sandboxed });
  }

  async #listen(session: Session, translator: Translator, firstId: string, resumed: boolean): Promise<void> {
    let id = firstId;
    this.#emitReady(id, resumed);
    const output = new CommandOutput(
      (task) => session.getTaskOutput(task),
      (event) => this.#host.emit(event),
    );
    try {
      for await (const message of session) {
        try {
          // After `/clear` the conversation has another id.
          if (message.type === "result" && message.session_id !== id) {
            id = message.session_id;
            this.#emitReady(id, true);
          }
          if (message.type === "result" && this.#choice) await this.#keepChoice(session);
          output.take(message);
          translator.take(message);
          if (message.type === "stream_event" || message.type === "assistant") this.#requestTitle(session);
          if (message.type === "stream_event" && message.event.type === "message_stop") this.#reportCost(session);
        } catch (error) {
          this.#closing = true;
          return this.#host.emit(adapterFailure(this.#agent.label, error));
        }
      }
    } catch {
      // The SDK throws when the process ends. `closed` gives the reason.
    } finally {
      output.stop();
    }
  }
}
