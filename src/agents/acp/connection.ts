import type {
  InitializeResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionNotification,
} from "@agentclientprotocol/sdk";
import { CodedError, messageOf, notice, refusal } from "../../i18n/errors.ts";
import type { Capabilities } from "../../model/agent-info.ts";
import type { ToolState } from "../../model/log.ts";
import type { Notice } from "../../model/notice.ts";
import type { PermissionAsk } from "../../model/request.ts";
import type { Mode } from "../../model/settings.ts";
import { printable } from "../../model/text.ts";
import type { Listener } from "../../platform/listeners.ts";
import type { Env } from "../../platform/paths.ts";
import { findProgram } from "../../platform/process.ts";
import { within } from "../../platform/within.ts";
import { uncovered } from "../../sandbox/reach.ts";
import { Confinement, getsSandbox, refusingChanges, wantsSandbox } from "../confinement.ts";
import type { AgentConnection, AgentHost, Message, OpenOptions } from "../contract.ts";
import { adapterFailure } from "../failure.ts";
import { repositoryInstructions } from "../instruction-files.ts";
import { assertMayRunOutside } from "../own-programs.ts";
import { RpcClosed, RpcError, type RpcId, RpcPeer } from "../rpc.ts";
import { unifiedDiff } from "../tool-calls.ts";
import { capabilitiesOf, openConversation } from "./conversation.ts";
import { AUTH_REQUIRED, failureOf } from "./faults.ts";
import { Memo } from "./memo.ts";
import { Models } from "./models.ts";
import { OwnConversations } from "./own-conversations.ts";
import { askOf, CANCELLED, responseTo } from "./permissions.ts";
import type { AcpAgent, AskingRule, Connection, Extension, Launch, OutsideEdit } from "./profile.ts";
import { Preface, promptOf } from "./prompt.ts";
import { CommandShell } from "./sandbox.ts";
import { type ToolCall, ToolCalls } from "./tools.ts";
import { type Turn, Turns } from "./turns.ts";
import { Updates } from "./updates.ts";
import { type Answer, amountOf, call, ifAnswered, initialize } from "./wire.ts";

const HANDSHAKE_SECONDS = 120;
const ANCHOR_MS = 5000;
const MODEL_CHANGE_MS = 30_000;

const MADE_FOR_YOU =
  "The user allowed this edit. Your sandbox cannot write there, so codiva has made it for you. Do not repeat it; go on.";
const NOT_PLAIN_TEXT = "Outside the worktree, only readable UTF-8 files of up to 1 MB can be edited.";

/** One process of an ACP agent, with one conversation. */
export class AcpConnection implements AgentConnection, Connection {
  peer: RpcPeer;
  sessionId = "";
  launch: Launch = {};
  readonly host: AgentHost;
  readonly options: OpenOptions;
  readonly turns: Turns;
  readonly models = new Models();
  readonly #agent: AcpAgent;
  readonly #extension: Extension;
  readonly #memo: Memo;
  readonly #tools: ToolCalls;
  readonly #updates: Updates;
  readonly #preface: Preface;
  readonly #finished: Promise<void>;
  #capabilities: Capabilities;
  readonly #program: string;
  readonly #confinement: Confinement | null;
  readonly #shell: CommandShell | null;
  readonly #conversations: OwnConversations | null;
  /** False also where the process is confined but its commands may have a network that they should not. */
  readonly #sandboxed: boolean;
  readonly #askingRule: AskingRule | undefined;
  #addedEnv: Env | undefined;
  #closing = false;

  constructor(agent: AcpAgent, options: OpenOptions, daemon: AgentHost) {
    const { profile } = agent;
    const missed = repositoryInstructions(
      options.reach.worktree,
      options.cwd,
      profile.instructionFiles ?? { names: [] },
    );
    const env = { ...options.env, ...agent.env };
    const program = findProgram(profile.command, { ...options, env });
    if (!program) throw refusal("programMissing", { program: profile.command });
    this.#program = program;
    const asked = refusingChanges(daemon, options);
    const confinement = getsSandbox(options, env, true) ? new Confinement(options, asked) : null;
    if (wantsSandbox(options) && !confinement)
      assertMayRunOutside(agent.label, options.reach, profile.filesWithPrograms?.({ ...options, env }) ?? []);
    const shell = confinement && CommandShell.of(confinement, env, !!profile.usesShell);
    const host = confinement?.host ?? asked;
    const instructions = [(confinement ?? options).instructions, missed].filter(Boolean).join("\n\n");
    this.host = host;
    this.options = { ...options, instructions, env: { ...env, ...shell?.variables } };
    this.#confinement = confinement;
    this.#sandboxed = !!confinement && (confinement.network || (!!shell && !!profile.usesShell));
    this.#shell = shell;
    this.#conversations = confinement && OwnConversations.of(profile, this.options);
    this.#askingRule = profile.askingRule?.(this.options);
    this.turns = new Turns(host, agent.label);
    this.#agent = agent;
    this.#capabilities = agent.capabilities;
    this.#memo = new Memo(host);
    this.#preface = new Preface(profile, this.options, this.#memo);
    this.#tools = new ToolCalls(options.cwd, profile.titleIsCommand ?? false);
    this.#updates = new Updates(this, this.#tools, this.#memo);
    this.#extension = profile.extend?.(this) ?? {};
    this.peer = this.#spawn();
    this.#finished = this.#run();
  }

  send(message: Message): void {
    this.#tools.clear();
    const turn = this.turns.begin(() => {
      this.#preface.accepted(message);
      this.host.emit({ type: "accepted" });
    });
    void this.#prompt(turn, message, true);
  }

  async steer(message: Message): Promise<boolean> {
    const turn = this.turns.current;
    if (!turn || turn.interrupted || turn.ending) return false;
    if (!this.#agent.profile.promptJoinsTurn)
      return (await this.#extension.steer?.(message).catch(() => false)) ?? false;
    void this.#prompt(turn, message, false);
    return true;
  }

  interrupt(): void {
    const turn = this.turns.current;
    this.peer.notify("session/cancel", { sessionId: this.sessionId });
    if (turn) turn.interrupted = true;
    turn?.requests.abort();
  }

  /** The agent asks and the daemon answers by the mode, so most changes need nothing of the process. */
  async setMode(mode: Mode): Promise<boolean> {
    if (this.launch.ownRules) return mode === "full";
    const { mode: atStart } = this.options;
    this.#extension.onMode?.(mode);
    if (wantsSandbox({ ...this.options, mode }) !== wantsSandbox(this.options)) return false;
    if (!this.#agent.profile.launchesByMode || mode === atStart) return true;
    // Sub-agents are chosen at the start. A running turn in `auto` can still be made to ask.
    return atStart === "auto" && mode === "confirm" && this.turns.current !== null;
  }

  async setModel(model: string | null): Promise<boolean> {
    // A change in mid-turn could take our instructions from the rest of that turn.
    if (!this.sessionId || this.turns.current) return false;
    const changed = this.#chooseModel(model).then(() => {
      this.#report();
      return true;
    });
    return (await ifAnswered(changed, MODEL_CHANGE_MS)) ?? false;
  }

  confined(argv: string[], env: Env): string[] {
    return [...(this.#confinement?.wrapper(env) ?? []), ...argv];
  }

  listeners(): Promise<Listener[]> {
    return this.peer.listeners();
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.peer.close();
    await this.#finished;
  }

  #spawn(): RpcPeer {
    const { profile, env: own } = this.#agent;
    const [{ cwd }, confinement] = [this.options, this.#confinement];
    this.launch = profile.launch?.(this.options, this.#sandboxed) ?? {};
    const env = { ...this.options.env, ...this.launch.env, ...this.#addedEnv };
    const folders = (confinement && profile.ownFolders?.(this.options)) ?? {};
    const reach = confinement && uncovered(confinement.with(folders), folders.writable ?? []);
    // The process needs the network for its model, and the keys that the user has set for it.
    const keptVariables = [...this.options.reach.keptVariables, ...Object.keys(own)];
    const more = { network: true, keptVariables, standIns: this.#conversations?.standIns };
    const wrapper = (reach && confinement?.wrapper(env, { ...reach, ...more }, { lasts: true })) ?? [];
    return new RpcPeer(
      [...wrapper, this.#program, ...profile.args, ...(this.launch.args ?? [])],
      { cwd, env: confinement?.withRelay(env) ?? env },
      {
        onNotification: (method, params) => this.#onNotification(method, params),
        onRequest: (method, params, id) =>
          method === "session/request_permission"
            ? this.#onPermission(params as RequestPermissionRequest, id)
            : this.#extension.onRequest?.(method, params),
        onStderr: (text) => this.#extension.onStderr?.(text),
        onFault: (error) => this.#onFault(error),
      },
    );
  }

  async #run(): Promise<void> {
    try {
      const shaken = this.#handshake().then(() => true);
      if (!(await within(HANDSHAKE_SECONDS * 1000, shaken)))
        throw refusal("agentSilent", { agent: this.#agent.label, seconds: HANDSHAKE_SECONDS });
    } catch (error) {
      if (!(error instanceof RpcClosed)) this.host.emit(failureOf(error, this.#agent.profile));
      this.#closing = true;
      await this.peer.close();
    }
    const message = await this.peer.closed;
    this.turns.end(this.turns.current);
    this.#conversations?.share(this.sessionId);
    await this.#confinement?.close();
    this.host.emit({ type: "closed", message });
  }

  /** Another program may have taken the agent's port, so a start that needs one is tried twice. */
  async #initialize(): Promise<InitializeResponse> {
    try {
      return await initialize(this.peer);
    } catch (error) {
      if (!this.launch.port || !(error instanceof RpcClosed)) throw error;
      await this.#respawn();
      return initialize(this.peer);
    }
  }

  async #respawn(): Promise<void> {
    await this.peer.close();
    if (this.#closing) throw new RpcClosed();
    this.peer = this.#spawn();
  }

  async #handshake(): Promise<void> {
    const { conversation, model, effort } = this.options;
    const { label, profile } = this.#agent;
    const advertised = (await this.#initialize())?.agentCapabilities ?? {};
    this.#addedEnv = await this.#extension.relaunchWith?.();
    if (this.#addedEnv) await this.#respawn().then(() => this.#initialize());
    const opening = {
      connection: this,
      agent: this.#agent,
      extension: this.#extension,
      advertised,
      meta: this.launch.meta,
    };
    const { id, resumed, state } = await openConversation(opening);
    this.sessionId = id;
    this.models.learn(state);
    if (resumed) this.#memo.restore(conversation?.memo);
    this.#shell?.narrow(profile.ownFolders?.(this.options) ?? {}, profile.readable?.(this.options) ?? []);
    await this.#extension.prepare?.();
    await this.#chooseModel(model);
    if (effort && this.models.hasEffort && !(await this.models.chooseEffort(this.peer, id, effort))) {
      this.#warn(notice("agentLacksEffort", { agent: label, effort }));
    }
    this.#preface.opened(resumed);
    this.#capabilities = capabilitiesOf(opening);
    const capabilities = this.#capabilities;
    this.host.emit({ type: "ready", conversationId: id, resumed, capabilities, sandboxed: this.#sandboxed });
    this.#report();
  }

  #report(): void {
    this.#memo.save({});
    if (this.models.current) this.host.emit({ type: "model", model: this.models.current });
  }

  async #chooseModel(model: string | null): Promise<void> {
    const { label, profile } = this.#agent;
    const { current, list } = this.models;
    const { values } = this.#memo;
    const wanted = model ?? values.ownModel;
    if (!wanted || wanted === current) return;
    try {
      await this.models.choose(this.peer, this.sessionId, wanted);
    } catch (error) {
      if (!(error instanceof RpcError) || failureOf(error, profile).cause !== "failed") throw error;
      if (model)
        throw refusal("agentLacksModel", { agent: label, model, known: list.slice(0, 20).map(({ id }) => id) });
    }
    if (current) this.#memo.values.ownModel ??= current;
    this.#preface.modelChanged();
  }

  async #prompt(turn: Turn, message: Message, opensTurn: boolean): Promise<void> {
    turn.prompts++;
    try {
      const text = this.#extension.rewriteMessage?.(message.text) ?? message.text;
      const prompt = promptOf({ ...message, text }, opensTurn ? this.#preface.before(message) : "");
      const answer = await call(this.peer, "session/prompt", { sessionId: this.sessionId, prompt });
      if (--turn.prompts > 0 || turn !== this.turns.current) return;
      turn.ending = true;
      this.turns.accept();
      const event = this.turns.outcome(turn, answer?.stopReason);
      if (opensTurn && event.type === "result" && event.outcome !== "cancelled") this.#preface.finished(message);
      const [anchor] = await Promise.all([this.#anchor(), this.#reportTokens(answer?.usage)]);
      this.#conversations?.share(this.sessionId);
      this.turns.end(turn, event.type === "result" ? { ...event, anchor } : event);
    } catch (error) {
      if (error instanceof RpcClosed) return;
      void this.#reportTokens(null);
      // Some agents check the login before they look at the prompt.
      if (error instanceof RpcError && error.code !== AUTH_REQUIRED) this.turns.accept();
      if (turn.interrupted) return this.turns.end(turn, this.turns.outcome(turn, "cancelled"));
      const failure = failureOf(error, this.#agent.profile);
      if (failure.cause === "failed" && turn.fault) failure.cause = turn.fault.cause;
      this.turns.end(turn, failure);
    }
  }

  async #reportTokens(usage: Answer<"session/prompt">["usage"]): Promise<void> {
    if ((await this.#extension.reportTokens?.()) || !usage) return;
    const output = amountOf(usage.outputTokens);
    // Only the total is sure to include cached input.
    const input = Math.max(amountOf(usage.inputTokens), amountOf(usage.totalTokens) - output);
    this.host.emit({ type: "usage", tokens: { input, output } });
  }

  async #anchor(): Promise<string | undefined> {
    if (this.#extension.afterTurn) return ifAnswered(this.#extension.afterTurn(), ANCHOR_MS);
    if (!this.#capabilities.fork) return undefined;
    const turns = (this.#memo.values.turns ?? 0) + 1;
    this.#memo.save({ turns });
    return String(turns);
  }

  #onFault(error: unknown): void {
    this.turns.end(this.turns.current);
    this.#closing = true;
    this.host.emit(adapterFailure(this.#agent.label, error));
  }

  #onNotification(method: string, params: unknown): void {
    if (typeof params !== "object" || !params) return;
    const notification = params as SessionNotification;
    if (method === "$/cancel_request") this.turns.withdraw((params as { requestId?: RpcId }).requestId);
    if (this.turns.current?.fault) this.host.emit({ type: "progress" });
    // A sub-agent's conversation comes over the same connection, and neither its words nor its faults are this session's.
    if (this.sessionId && notification.sessionId !== this.sessionId) return;
    if (method !== "session/update") this.#extension.onNotification?.(method, params);
    else if (notification.update && !this.#extension.onUpdate?.(notification)) this.#updates.apply(notification.update);
  }

  async #onPermission(request: RequestPermissionRequest, id: RpcId): Promise<RequestPermissionResponse> {
    if (typeof request?.toolCall !== "object" || !request.toolCall || !Array.isArray(request.options)) {
      this.#warn(notice("agentRequestUnreadable", { agent: this.#agent.label }));
      return CANCELLED;
    }
    const call = this.#tools.preview(request.toolCall);
    const ask = this.#askOf(call);
    let outside: OutsideEdit | undefined;
    try {
      const judged = this.#extension.judge && (await this.#extension.judge(call, request));
      if (judged === "pass" && !ask.reason) return responseTo({ kind: "allow" }, request.options);
      const objection = judged === "pass" ? null : judged;
      if (objection?.kind === "deny") return this.#refuse(request, "failed", objection.reason);
      if (objection) Object.assign(ask, { needsPerson: true, reason: printable(objection.reason) || ask.reason });
      if (this.#confinement && ask.paths) outside = this.#agent.profile.outsideEdit?.(call, ask.paths, this.options);
      if (outside) {
        const { path, before, after } = outside;
        Object.assign(ask, { text: path, paths: [path], diff: unifiedDiff(path, before, after) });
      } else if (this.#confinement && ask.paths) ask.sandboxed = true;
      // opencode shows an edit's diff nowhere else.
      if (ask.diff && this.#tools.has(call.id)) this.host.emit({ type: "tool", id: call.id, diff: ask.diff });
      const reply = await this.turns.ask(ask, id);
      if (reply.kind === "deny") return this.#refuse(request, "denied", reply.reason);
      if (reply.kind !== "allow" || !outside) return responseTo(reply, request.options);
      outside.apply();
      return this.#refuse(request, "done", MADE_FOR_YOU);
    } catch (error) {
      return this.#refuse(request, "failed", error instanceof CodedError ? NOT_PLAIN_TEXT : messageOf(error));
    }
  }

  #askOf(call: ToolCall): PermissionAsk {
    const { profile } = this.#agent;
    const ask = askOf(call, profile.toolOf?.(call) ?? call.name, this.options, this.#sandboxed);
    if (this.#sandboxed && profile.sandboxedTools?.includes(call.name)) ask.sandboxed = true;
    const reason = this.#askingRule?.(ask, call);
    const needsPerson = !!reason || this.#confinement?.deletesElsewhere(ask.command ?? "");
    return needsPerson ? { ...ask, reason, needsPerson } : ask;
  }

  /** Stops the agent from running a call. The log shows the call with `state`, whatever the agent reports. */
  #refuse(
    { toolCall, options }: RequestPermissionRequest,
    state: ToolState,
    reason?: string,
  ): RequestPermissionResponse {
    const event = this.#tools.overrideState(toolCall.toolCallId, state);
    if (event) this.host.emit(state === "failed" ? { ...event, output: reason } : event);
    const response = responseTo({ kind: "deny" }, options);
    return reason ? { ...response, _meta: this.#extension.denial?.(reason) } : response;
  }

  #warn(words: Notice): void {
    this.host.emit({ type: "notice", notice: words, level: "warning" });
  }
}
