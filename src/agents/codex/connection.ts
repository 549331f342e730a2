import { CodedError, messageOf } from "../../i18n/errors.ts";
import type { AgentEvent } from "../../model/events.ts";
import type { Mode } from "../../model/settings.ts";
import type { Listener } from "../../platform/listeners.ts";
import type { Program } from "../child.ts";
import { Confinement, refusingChanges, wantsSandbox } from "../confinement.ts";
import type { Agent, AgentConnection, AgentHost, Message, OpenOptions } from "../contract.ts";
import { adapterFailure, causeOf } from "../failure.ts";
import { RpcClosed, type RpcId, type RpcPeer } from "../rpc.ts";
import { Approvals } from "./approvals.ts";
import { builtInRequest, commandsOf, inputOf, listSkills } from "./commands.ts";
import { Gate, type HookCall, type Verdict } from "./gate.ts";
import { flagsOf } from "./hooks.ts";
import { noticeEventOf } from "./notices.ts";
import type { SkillMetadata, TurnStartParams, TurnSteerParams } from "./protocol.ts";
import { initialize, isSignedOut, readAccount, startServer } from "./server.ts";
import {
  defaultModel,
  type Opening,
  openThread,
  type Thread,
  tellModel,
  usesWebSockets,
  whilePaused,
} from "./thread.ts";
import { TitleRequest } from "./title.ts";
import { type Notification, Translator } from "./translator.ts";

export class CodexConnection implements AgentConnection {
  readonly #agent: Agent;
  readonly #options: OpenOptions;
  readonly #host: AgentHost;
  readonly #translator: Translator;
  readonly #approvals: Approvals;
  readonly #server: RpcPeer;
  readonly #title: TitleRequest;
  readonly #ended: Promise<void>;
  #thread?: Thread;
  #skills: SkillMetadata[] = [];
  #titleFor: string | null;
  /** Resolves once Codex has named the turn that was asked for, or has refused it. Unset between turns. */
  #started?: PromiseWithResolvers<void>;
  #interrupting = false;
  #closing = false;

  constructor(agent: Agent, program: Program, options: OpenOptions, daemon: AgentHost) {
    const { codexSandbox } = options.settings;
    const isWanted = codexSandbox && !options.readOnly ? codexSandbox !== "danger-full-access" : wantsSandbox(options);
    const asked = refusingChanges(daemon, options);
    const confinement = isWanted ? new Confinement(options, asked) : null;
    const host = confinement?.host ?? asked;
    this.#agent = agent;
    this.#options = options;
    this.#host = host;
    this.#titleFor = options.titleFor;
    this.#translator = new Translator(options.cwd, host, (event) => void this.#finish(event));
    const gate = new Gate(options.scratch, (call) => this.#atGate(call));
    this.#approvals = new Approvals(options.mode, host, {
      folder: gate.folder,
      confinement,
      readOnly: !!options.readOnly,
      editOf: (id) => this.#translator.edits.get(id),
      tellModel: (threadId, text) => tellModel(this.#server, threadId, text),
      whilePaused: (threadId, wait) => whilePaused(this.#server, threadId, wait),
    });
    try {
      this.#server = startServer(
        { ...program, env: confinement?.withRelay(program.env) ?? program.env },
        flagsOf(gate.hooks),
        {
          onNotification: (method, params) => this.#notified(method, params ?? {}),
          onRequest: (method, params, id) => this.#approvals.request(method, params, id),
          onFault: (error) => {
            this.#closing = true;
            host.emit(adapterFailure(this.#agent.label, error));
          },
        },
      );
    } catch (error) {
      gate.close();
      void confinement?.close();
      throw error;
    }
    this.#title = new TitleRequest(this.#server, (title) => host.emit({ type: "title", title }));
    this.#ended = this.#run({ program, gate: gate.hooks, confinement }).finally(() => gate.close());
  }

  send(message: Message): void {
    const thread = this.#thread;
    if (!thread) return;
    this.#started = Promise.withResolvers();
    const turn: TurnStartParams = {
      threadId: thread.id,
      input: inputOf(message, this.#skills),
      model: thread.model,
      approvalPolicy: thread.gated || this.#approvals.isUnattended ? "on-request" : "untrusted",
    };
    const [method, params] = builtInRequest(message, thread.id) ?? ["turn/start", turn];
    this.#host.emit({ type: "model", model: thread.model });
    this.#server.request(method, params).then(
      () => this.#requestTitle(thread),
      (error) => this.#fail(error),
    );
  }

  async steer(message: Message): Promise<boolean> {
    await this.#started?.promise;
    const { threadId, turns } = this.#translator;
    const expectedTurnId = turns.get(threadId);
    if (!expectedTurnId || this.#interrupting) return false;
    const params: TurnSteerParams = { threadId, expectedTurnId, input: inputOf(message, this.#skills) };
    return this.#server.request("turn/steer", params).then(
      () => true,
      () => false,
    );
  }

  interrupt(): void {
    this.#interrupting = true;
    void this.#interrupt();
  }

  async setMode(mode: Mode): Promise<boolean> {
    // The sandbox is chosen when the thread opens; without the gate, so is a turn's approval policy.
    const isFixed = !this.#thread?.gated && this.#started !== undefined;
    if (isFixed || (mode === "full") !== (this.#options.mode === "full")) return false;
    this.#approvals.mode = mode;
    return true;
  }

  async setModel(model: string | null): Promise<boolean> {
    const thread = this.#thread;
    const chosen = thread && (model ?? (await defaultModel(this.#server, thread.config).catch(() => undefined)));
    if (chosen) thread.model = chosen;
    return !!chosen;
  }

  listeners(): Promise<Listener[]> {
    return this.#server.listeners();
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.#server.close();
    await this.#ended;
  }

  async #run(opening: Opening): Promise<void> {
    await this.#open(opening).catch((error) => {
      this.#fail(error);
      return this.#server.close();
    });
    const message = await this.#server.closed;
    this.#thread = undefined;
    this.#started?.resolve();
    this.#approvals.withdrawAll();
    await opening.confinement?.close();
    this.#host.emit({ type: "closed", message: this.#closing ? undefined : message });
  }

  async #open(opening: Opening): Promise<void> {
    await initialize(this.#server);
    // Without a login Codex would still send the prompt, and retry for a while.
    if (isSignedOut(await readAccount(this.#server))) throw new Error("Not logged in");
    const [thread, skills] = await Promise.all([
      openThread(this.#server, this.#options, opening),
      listSkills(this.#server, this.#options.cwd).catch(() => []),
    ]);
    const { id: conversationId, resumed, sandbox, memo } = thread;
    const sandboxed = sandbox !== null;
    this.#thread = thread;
    this.#skills = skills;
    this.#translator.threadId = conversationId;
    this.#translator.canFallBack = usesWebSockets(thread.config);
    this.#approvals.sandbox = sandbox;
    this.#host.emit({ type: "commands", commands: commandsOf(skills) });
    this.#host.emit({ type: "ready", conversationId, resumed, capabilities: this.#agent.capabilities, sandboxed });
    this.#host.emit({ type: "usage", memo });
  }

  #notified(method: string, params: unknown): void {
    if (method === "serverRequest/resolved") this.#approvals.withdraw((params as { requestId: RpcId }).requestId);
    const notification = { method, params } as Notification;
    if (this.#title.take(notification)) return;
    const told = noticeEventOf(method, params);
    if (told) this.#host.emit(told);
    const { threadId } = params as { threadId?: string };
    if (method === "turn/started" && threadId !== this.#thread?.id) this.#showTranscript(threadId).catch(() => {});
    if (method === "skills/changed" && this.#thread) this.#reloadSkills().catch(() => {});
    this.#translator.take(notification);
    if (this.#translator.turns.has(this.#translator.threadId)) this.#started?.resolve();
  }

  /** The hooks of a sub-agent are given its transcript. */
  async #showTranscript(threadId: string | undefined): Promise<void> {
    const { thread } = await this.#server.request<{ thread: { path?: string | null } }>("thread/read", { threadId });
    this.#thread?.launcher?.show(thread.path);
  }

  async #reloadSkills(): Promise<void> {
    this.#skills = await listSkills(this.#server, this.#options.cwd);
    this.#host.emit({ type: "commands", commands: commandsOf(this.#skills) });
  }

  async #atGate(call: HookCall): Promise<Verdict> {
    if (call.hook_event_name === "PostToolUse") {
      this.#approvals.afterGate(call);
      return void this.#translator.afterGate(call);
    }
    if (this.#interrupting) return { deny: "The user interrupted the turn." };
    this.#translator.announce(call);
    const verdict = await this.#approvals.atGate(call);
    if (verdict && "deny" in verdict) this.#translator.stoppedAtGate(call.tool_use_id);
    return verdict;
  }

  #requestTitle({ model, config }: Thread): void {
    if (this.#titleFor) this.#title.start(this.#titleFor, model, config).catch(() => {});
    this.#titleFor = null;
  }

  async #interrupt(): Promise<void> {
    await this.#started?.promise;
    const { threadId: own, turns } = this.#translator;
    const wasRunning = turns.has(own);
    await Promise.allSettled(
      [...turns].map(([threadId, turnId]) => this.#server.request("turn/interrupt", { threadId, turnId })),
    );
    if (!wasRunning && this.#interrupting) await this.#finish({ type: "result", outcome: "cancelled" });
  }

  /** A command goes on after its turn was interrupted, unless it is stopped too. */
  async #stopCommands(): Promise<void> {
    const { threadId: own, commands } = this.#translator;
    const threads = new Set([own, ...[...commands.values()].map(({ threadId }) => threadId)]);
    this.#translator.cancelCommands();
    await Promise.allSettled(
      [...threads].map((threadId) => this.#server.request("thread/backgroundTerminals/clean", { threadId })),
    );
  }

  async #finish(event: AgentEvent): Promise<void> {
    this.#started?.resolve();
    this.#started = undefined;
    if (this.#interrupting || event.type === "failure") this.#approvals.withdrawAll();
    if (this.#interrupting) await this.#stopCommands();
    this.#interrupting = false;
    if (!this.#thread) return;
    this.#translator.reportTasks();
    this.#host.emit(event);
  }

  #fail(error: unknown): void {
    // A process that ends in a turn is told of by `closed`.
    if (this.#closing || (error instanceof RpcClosed && this.#thread)) return;
    const message = messageOf(error);
    const notice = error instanceof CodedError ? error.notice : undefined;
    const failure: AgentEvent = { type: "failure", cause: causeOf({ message }), message, notice };
    if (this.#thread) void this.#finish(failure);
    else this.#host.emit(failure);
  }
}
