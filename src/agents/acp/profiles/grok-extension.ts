import type { RequestPermissionRequest, SessionNotification } from "@agentclientprotocol/sdk";
import { notice } from "../../../i18n/errors.ts";
import type { Question } from "../../../model/request.ts";
import type { Mode } from "../../../model/settings.ts";
import type { Message } from "../../contract.ts";
import { causeOf } from "../../failure.ts";
import { RpcError } from "../../rpc.ts";
import { denialText } from "../../tool-calls.ts";
import type { Connection, Extension, Objection } from "../profile.ts";
import type { ToolCall } from "../tools.ts";
import { amountOf, fieldsOf, itemsOf, textOf } from "../wire.ts";
import { isOurHook, noteMode } from "./grok-hooks.ts";
import { GrokTasks, type TaskUpdate } from "./grok-tasks.ts";

interface RetryState {
  sessionUpdate: "retry_state";
  type: string;
  attempt?: number;
  reason?: string;
  message?: string;
  error_type?: string;
}

type GrokUpdate =
  | RetryState
  | TaskUpdate
  | { sessionUpdate: "hook_execution"; event_name?: string; tool_name?: string; runs?: { name: string }[] }
  | { sessionUpdate: "response_completed"; usage?: Record<string, number> }
  | { sessionUpdate: "turn_completed"; stop_reason?: string };

interface GrokQuestion {
  question: string;
  options?: { label: string; description?: string }[];
  multiSelect?: boolean | null;
}

const questionOf = ({ question, options, multiSelect }: GrokQuestion): Question => ({
  text: textOf(question),
  options: itemsOf(options).map(({ label, description }) => ({
    label: textOf(label),
    description: textOf(description) || undefined,
  })),
  multiSelect: multiSelect === true,
});

/** Grok's `_x.ai/` methods, none of which it advertises. */
export class GrokExtension implements Extension {
  readonly #tasks: GrokTasks;
  readonly #prompts = new Set<unknown>();
  /** The tools that a hook of the user's looks at. */
  readonly #hooked = new Set<unknown>();

  constructor(private readonly connection: Connection) {
    this.#tasks = new GrokTasks(connection.host);
  }

  /** A plugin's hooks apply only after a reload. */
  async prepare(): Promise<void> {
    const { peer, sessionId, host } = this.connection;
    await peer.request("_x.ai/plugins/action", { sessionId, action: { type: "reload" } }).catch((error) => {
      if (!(error instanceof RpcError)) throw error;
      host.emit({ type: "notice", level: "warning", notice: notice("agentKeepsOwnRules", { agent: "Grok" }) });
    });
  }

  onUpdate({ update, _meta }: SessionNotification): boolean {
    if (update.sessionUpdate !== "available_commands_update") this.#onPromptId(_meta?.promptId);
    // As a turn ends, Grok shows the active step as done, in an update with no `_meta`. That update is dropped.
    return update.sessionUpdate === "plan" && !_meta;
  }

  onNotification(method: string, params: unknown): void {
    if (!this.connection.sessionId) return;
    if (method === "_x.ai/queue/changed") this.#onPromptId(fieldsOf(params).runningPromptId);
    const update = fieldsOf(params).update as GrokUpdate | undefined;
    if (update?.sessionUpdate === "retry_state") this.#retried(update);
    else if (update?.sessionUpdate === "response_completed") this.#spent(update.usage ?? {});
    else if (update?.sessionUpdate === "turn_completed") this.#turnCompleted(update.stop_reason);
    else if (update?.sessionUpdate === "hook_execution") {
      const isUsers = itemsOf(update.runs).some(({ name }) => !isOurHook(textOf(name)));
      if (isUsers && update.event_name === "pre_tool_use") this.#hooked.add(update.tool_name);
    } else if (update) this.#tasks.apply(update, this.connection.turns.current?.prompts === 0);
  }

  onRequest(method: string, params: unknown): unknown {
    if (method === "_x.ai/ask_user_question") return this.#askQuestions(fieldsOf(params).questions as GrokQuestion[]);
    if (method === "_x.ai/exit_plan_mode") return this.#approvePlan(textOf(fieldsOf(params).planContent));
    return undefined;
  }

  /** Where codiva's own hook has asked, it may hide that one of the user's did too. */
  async judge({ name, title }: ToolCall, { _meta }: RequestPermissionRequest): Promise<Objection | null> {
    const hook = textOf(fieldsOf(_meta?.hookAsk).hookName);
    if (isOurHook(hook)) return this.#hooked.has(name) ? { kind: "ask", reason: "" } : null;
    return hook ? { kind: "ask", reason: title.slice(Math.max(0, title.lastIndexOf(`hook '${hook}'`))) } : null;
  }

  onMode(mode: Mode): void {
    if (!this.connection.options.readOnly) noteMode(this.connection.options, mode);
  }

  denial(reason: string): Record<string, unknown> {
    return { followup_message: reason };
  }

  async steer({ text, images }: Message): Promise<boolean> {
    if (images.length > 0) return false;
    await this.connection.peer.request("_x.ai/interject", { sessionId: this.connection.sessionId, text });
    return true;
  }

  async afterTurn(): Promise<string | undefined> {
    const { peer, sessionId } = this.connection;
    type Points = { rewind_points?: { prompt_index: number }[] };
    const { rewind_points } = await peer.request<Points>("_x.ai/rewind/points", { sessionId });
    return itemsOf(rewind_points).at(-1)?.prompt_index.toString();
  }

  async fork({ id, cwd, anchor }: { id: string; cwd: string; anchor: string | null }): Promise<string> {
    const { newSessionId } = await this.connection.peer.request<{ newSessionId?: string }>("_x.ai/session/fork", {
      sourceSessionId: id,
      sourceCwd: cwd,
      newCwd: this.connection.options.cwd,
      targetPromptIndex: anchor === null ? undefined : Number(anchor),
    });
    return textOf(newSessionId);
  }

  /** Grok gives itself a prompt when a background task ends. */
  #onPromptId(id: unknown): void {
    if (!textOf(id) || !this.connection.sessionId || this.#prompts.has(id)) return;
    this.#prompts.add(id);
    this.connection.turns.wake();
    this.#tasks.woke();
  }

  #turnCompleted(stopReason: string | undefined): void {
    const { turns } = this.connection;
    const turn = turns.current;
    if (turn?.prompts === 0 && !turn.ending) turns.end(turn, turns.outcome(turn, stopReason));
  }

  #retried({ type, attempt, reason, message, error_type }: RetryState): void {
    const { turns } = this.connection;
    const fault = { kinds: [textOf(error_type)], message: textOf(reason ?? message) };
    if (type === "retrying") turns.retry(fault, amountOf(attempt) || undefined);
    else if (turns.current) turns.current.fault = { attempt: 0, cause: causeOf(fault) };
  }

  #spent(usage: Record<string, number>): void {
    const count = (name: string): number => amountOf(usage[`${name}_tokens`]);
    const input = count("input") + count("cache_read_input") + count("cache_creation_input");
    const output = count("output");
    const size = amountOf(this.connection.models.details?.totalContextTokens);
    const context = size ? { used: input + output, size } : undefined;
    this.connection.host.emit({ type: "usage", tokens: { input, output }, context });
  }

  async #askQuestions(asked: GrokQuestion[]): Promise<object> {
    const questions = itemsOf(asked).map(questionOf);
    if (questions.length === 0) return { outcome: "cancelled" };
    const reply = await this.connection.turns.ask({ kind: "question", questions, blocking: true });
    // A cancelled question can carry no reason, so a reason goes as the answer.
    const declined = reply.kind === "deny" && reply.reason ? questions.map(() => [denialText(reply)]) : null;
    const given = reply.kind === "answer" ? reply.answers : declined;
    if (!given) return { outcome: "cancelled" };
    const answers = questions.map(({ text }, index) => [text, given[index] ?? []]);
    return { outcome: "accepted", answers: Object.fromEntries(answers) };
  }

  async #approvePlan(text: string): Promise<object> {
    const reply = await this.connection.turns.ask({ kind: "permission", action: "plan", tool: "exit_plan_mode", text });
    if (reply.kind === "allow") return { outcome: "approved" };
    return { outcome: "cancelled", feedback: reply.kind === "deny" ? reply.reason : undefined };
  }
}
