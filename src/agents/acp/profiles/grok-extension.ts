import type { SessionNotification } from "@agentclientprotocol/sdk";
import { notice } from "../../../i18n/errors.ts";
import type { Question } from "../../../session/request.ts";
import type { Message } from "../../contract.ts";
import { RpcError } from "../../rpc.ts";
import type { Extension, Line } from "../profile.ts";
import { amountOf, fieldsOf, itemsOf, textOf } from "../wire.ts";

type GrokUpdate =
  | { sessionUpdate: "retry_state"; type: string; attempt?: number; reason?: string; error_type?: string }
  | { sessionUpdate: "response_completed"; usage?: Record<string, number> }
  | { sessionUpdate: "background_tasks"; tasks: { task_id: string; status: string }[] }
  | { sessionUpdate: "task_completed"; will_wake?: boolean }
  | { sessionUpdate: "turn_completed"; prompt_id?: string; stop_reason?: string };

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

/** How long a finished task may take to start the turn that it promised. */
const WAKE_MS = 5000;

/** Grok's `_x.ai/` methods, none of which it advertises. */
export class GrokExtension implements Extension {
  #tasks: string[] = [];
  #waking: Timer | undefined;

  constructor(private readonly line: Line) {}

  /** A plugin's hooks apply only after a reload. */
  async prepare(): Promise<void> {
    const { peer, sessionId, host } = this.line;
    await peer.request("_x.ai/plugins/action", { sessionId, action: { type: "reload" } }).catch((error) => {
      if (!(error instanceof RpcError)) throw error;
      host.emit({ type: "notice", level: "warning", notice: notice("agentKeepsOwnRules", { agent: "Grok" }) });
    });
  }

  /** As a turn ends, Grok shows the active step as done, in an update with no `_meta`. Its own list keeps the truth. */
  onUpdate({ update, _meta }: SessionNotification): boolean {
    return update.sessionUpdate === "plan" && !_meta;
  }

  onNotification(_method: string, params: unknown): void {
    const { host, turns, models, sessionId } = this.line;
    const update = fieldsOf(params).update as GrokUpdate | undefined;
    if (!sessionId) return;
    switch (update?.sessionUpdate) {
      case "retry_state": {
        if (update.type !== "retrying") return;
        if (this.#waking) turns.wake();
        const fault = { kinds: [textOf(update.error_type)], message: textOf(update.reason) };
        turns.retry(fault, amountOf(update.attempt) || undefined);
        return;
      }
      case "response_completed": {
        const count = (name: string): number => amountOf(update.usage?.[`${name}_tokens`]);
        const input = count("input") + count("cache_read_input") + count("cache_creation_input");
        const tokens = { input, output: count("output") };
        const size = amountOf(models.details?.totalContextTokens);
        if (turns.current) turns.current.fault = undefined;
        host.emit({ type: "usage", tokens, context: size ? { used: input + tokens.output, size } : undefined });
        return;
      }
      case "task_completed":
        if (!update.will_wake) return;
        // The task counts as alive until the turn that it wakes has begun, or the session would seem complete.
        clearTimeout(this.#waking);
        this.#waking = setTimeout(() => this.#reportTasks(), WAKE_MS).unref();
        return;
      case "background_tasks":
        this.#tasks = itemsOf(update.tasks).flatMap((task) =>
          task.status === "running" ? [textOf(task.task_id)] : [],
        );
        if (!this.#waking) this.#reportTasks();
        return;
      case "turn_completed": {
        const turn = turns.current;
        if (turn?.prompts !== 0 || turn.ending) return;
        this.#reportTasks();
        turns.end(turn, turns.outcome(turn, update.stop_reason));
      }
    }
  }

  onRequest(method: string, params: unknown): unknown {
    if (method === "_x.ai/ask_user_question") return this.#askQuestions(fieldsOf(params).questions as GrokQuestion[]);
    if (method === "_x.ai/exit_plan_mode") return this.#approvePlan(textOf(fieldsOf(params).planContent));
    return undefined;
  }

  denial(reason: string): Record<string, unknown> {
    return { followup_message: reason };
  }

  async steer({ text, images }: Message): Promise<boolean> {
    if (images.length > 0) return false;
    await this.line.peer.request("_x.ai/interject", { sessionId: this.line.sessionId, text });
    return true;
  }

  async afterTurn(): Promise<string | undefined> {
    const { peer, sessionId } = this.line;
    type Points = { rewind_points?: { prompt_index: number }[] };
    const { rewind_points } = await peer.request<Points>("_x.ai/rewind/points", { sessionId });
    return itemsOf(rewind_points).at(-1)?.prompt_index.toString();
  }

  async fork({ id, cwd, anchor }: { id: string; cwd: string; anchor: string | null }): Promise<string> {
    const { newSessionId } = await this.line.peer.request<{ newSessionId?: string }>("_x.ai/session/fork", {
      sourceSessionId: id,
      sourceCwd: cwd,
      newCwd: this.line.options.cwd,
      targetPromptIndex: anchor === null ? undefined : Number(anchor),
    });
    return textOf(newSessionId);
  }

  #reportTasks(): void {
    clearTimeout(this.#waking);
    this.#waking = undefined;
    this.line.host.emit({ type: "tasks", ids: this.#tasks });
  }

  async #askQuestions(asked: GrokQuestion[]): Promise<object> {
    const questions = itemsOf(asked).map(questionOf);
    if (questions.length === 0) return { outcome: "cancelled" };
    const reply = await this.line.turns.ask({ kind: "question", questions, blocking: true });
    if (reply.kind !== "answer") return { outcome: "cancelled" };
    const answers = questions.map(({ text }, index) => [text, reply.answers[index] ?? []]);
    return { outcome: "accepted", answers: Object.fromEntries(answers) };
  }

  async #approvePlan(text: string): Promise<object> {
    const reply = await this.line.turns.ask({ kind: "permission", action: "plan", tool: "exit_plan_mode", text });
    if (reply.kind === "allow") return { outcome: "approved" };
    return { outcome: "cancelled", feedback: reply.kind === "deny" ? reply.reason : undefined };
  }
}
