import { notice } from "../../i18n/errors.ts";
import type { PermissionAsk, Reply } from "../../model/request.ts";
import type { Mode } from "../../model/settings.ts";
import { isWithin } from "../../platform/files.ts";
import type { Confinement } from "../confinement.ts";
import type { AgentHost } from "../contract.ts";
import type { RpcId } from "../rpc.ts";
import { denialText, plainlyReads } from "../tool-calls.ts";
import type { HookCall, Verdict } from "./gate.ts";
import { type Edit, editOfPatch, PATCH, SHELL } from "./items.ts";
import type {
  CommandExecutionRequestApprovalParams,
  FileChangeRequestApprovalParams,
  McpServerElicitationRequestParams,
  McpServerElicitationRequestResponse,
  PermissionsRequestApprovalParams,
  ToolRequestUserInputParams,
} from "./protocol.ts";
import { bareCommand, keptInSandbox, Prelude, scriptOf } from "./shell.ts";
import type { Thread } from "./thread.ts";

const commandAsk = (command: string, reason?: string): PermissionAsk => ({
  kind: "permission",
  action: "command",
  tool: SHELL.name,
  text: command,
  command,
  reason,
});

const editAsk = ({ title, paths, diff }: Edit): PermissionAsk => ({
  kind: "permission",
  action: "edit",
  tool: PATCH.name,
  text: title,
  paths,
  diff,
});

const otherAsk = (tool: string, text: string): PermissionAsk => ({ kind: "permission", action: "other", tool, text });

/** How Codex says that a `prompt` rule of the user's is why it asks. */
const USERS_RULE = /requires approval/;

export interface ApprovalContext {
  /** A folder that the sandbox cannot write. */
  folder: string;
  confinement: Confinement | null;
  readOnly: boolean;
  editOf(itemId: string): Edit | undefined;
  tellModel(threadId: string, text: string): Promise<unknown>;
  whilePaused(threadId: string, wait: Promise<Reply>): Promise<Reply>;
}

/** Brings Codex's calls to the daemon, from the gate and from Codex's own requests. */
export class Approvals {
  sandbox: Thread["sandbox"] = null;
  /** Calls that were allowed at the gate, about which Codex may ask again, and whether a person allowed them. */
  readonly #allowed = new Map<string, boolean>();
  readonly #preludes = new Map<string, Prelude>();
  readonly #waiting = new Map<RpcId, AbortController>();

  constructor(
    public mode: Mode,
    private readonly host: AgentHost,
    private readonly context: ApprovalContext,
  ) {}

  get sandboxed(): boolean {
    return this.sandbox !== null;
  }

  /** Whether a command that stays in the sandbox, if there is one, needs nobody's consent. */
  get isUnattended(): boolean {
    return this.mode === "full" || (this.mode === "auto" && this.sandboxed);
  }

  async atGate({ session_id, tool_name, tool_use_id: id, tool_input: { command }, cwd }: HookCall): Promise<Verdict> {
    const isPatch = tool_name === "apply_patch";
    const { confinement, readOnly } = this.context;
    const isFree = isPatch
      ? this.mode === "full" && !readOnly
      : (this.isUnattended || plainlyReads(command)) && !confinement?.leaves(command);
    if (!isFree) {
      const ask = isPatch ? editAsk(editOfPatch(command, cwd)) : { ...commandAsk(command), sandboxed: this.sandboxed };
      const reply = await this.context.whilePaused(session_id, this.#ask(id, ask));
      if (reply.kind !== "allow") {
        const state = reply.kind === "deny" ? "denied" : "cancelled";
        this.host.emit({ type: "tool", id, ...(isPatch ? PATCH : SHELL), title: ask.text, diff: ask.diff, state });
        return { deny: denialText(reply) };
      }
      this.#allowed.set(id, !reply.unasked);
    }
    const [sandboxed, takesInput] = [this.sandbox === "codex", this.isUnattended];
    if (isPatch || (!sandboxed && takesInput)) return undefined;
    this.#preludes.set(id, new Prelude(this.context.folder, { sandboxed, takesInput }));
    return { command: keptInSandbox(command, this.#preludes.get(id)?.prefix) };
  }

  afterGate({ tool_use_id: id }: HookCall): void {
    this.#allowed.delete(id);
    this.#preludes.delete(id);
  }

  /** The answer to one of Codex's requests; undefined for a method that is none of them. */
  request(method: string, params: unknown, id: RpcId): Promise<object> | undefined {
    switch (method) {
      case "item/commandExecution/requestApproval":
        return this.#command(params as CommandExecutionRequestApprovalParams, id);
      case "item/fileChange/requestApproval":
        return this.#fileChange(params as FileChangeRequestApprovalParams, id);
      case "item/permissions/requestApproval":
        return this.#permissions(params as PermissionsRequestApprovalParams, id);
      case "item/tool/requestUserInput":
        return this.#questions(params as ToolRequestUserInputParams, id);
      case "mcpServer/elicitation/request":
        return this.#elicitation(params as McpServerElicitationRequestParams, id);
    }
  }

  /** Codex no longer waits for that request, or for the call of that id at the gate. */
  withdraw(id: RpcId): void {
    this.#waiting.get(id)?.abort();
  }

  withdrawAll(): void {
    for (const waiting of this.#waiting.values()) waiting.abort();
    this.#allowed.clear();
    this.#preludes.clear();
  }

  async #ask(id: RpcId, ask: Parameters<AgentHost["ask"]>[0]): Promise<Reply> {
    const waiting = new AbortController();
    this.#waiting.set(id, waiting);
    const reply = await this.host.ask(ask, waiting.signal);
    this.#waiting.delete(id);
    return reply;
  }

  async #isAllowed(id: RpcId, threadId: string, ask: PermissionAsk): Promise<boolean> {
    const reply = await this.#ask(id, ask);
    // The answer to Codex has no field for a reason, so the model is told separately.
    if (reply.kind === "deny" && reply.reason)
      await this.context.tellModel(threadId, denialText(reply)).catch(() => {});
    return reply.kind === "allow";
  }

  async #command(params: CommandExecutionRequestApprovalParams, id: RpcId): Promise<object> {
    const { itemId, threadId, reason, networkApprovalContext: network, additionalPermissions: more } = params;
    const wrapped = params.command ?? "";
    const prelude = this.#preludes.get(itemId);
    const command = bareCommand(wrapped, prelude?.prefix);
    const why = [reason, network?.host, more && JSON.stringify(more)].filter(Boolean).join("\n") || undefined;
    const ask =
      command && params.kind !== "writeStdin"
        ? commandAsk(command, why)
        : { ...otherAsk(SHELL.name, `${command}\n${why ?? ""}`.trim()), needsPerson: true };
    const byPerson = this.#allowed.get(itemId);
    this.#allowed.delete(itemId);
    const staysInside =
      this.sandbox === "machine" || (this.sandboxed && prelude && scriptOf(wrapped)?.startsWith(prelude.prefix));
    if (staysInside && !why && /\brm\b/.test(command) && ask.action === "command") {
      ask.sandboxed = true;
      if (this.context.confinement?.deletesElsewhere(command, params.cwd ?? undefined)) ask.needsPerson = true;
    }
    if (USERS_RULE.test(reason ?? "")) ask.needsPerson = true;
    // Codex gives a reason when a command is to leave the sandbox, which the user has not allowed yet.
    const allowedAtGate = (ask.needsPerson ? byPerson : byPerson !== undefined) && !(why && this.sandboxed);
    if (!allowedAtGate && !(await this.#isAllowed(id, threadId, ask))) return { decision: "decline" };
    const { confinement } = this.context;
    if (confinement && this.sandbox === "codex" && !ask.sandboxed && !allowedAtGate && ask.command)
      prelude?.replaceWith(confinement.letOut(ask.command, params.cwd ?? undefined));
    return { decision: "accept" };
  }

  async #fileChange({ itemId, threadId, reason }: FileChangeRequestApprovalParams, id: RpcId): Promise<object> {
    const edit = this.context.editOf(itemId);
    const ask = edit ? editAsk(edit) : otherAsk(PATCH.name, reason ?? "");
    const byPerson = this.#allowed.get(itemId);
    this.#allowed.delete(itemId);
    // Inside the worktree, Codex asks again only about a path that it, or the user's profile, guards.
    const worktree = this.context.confinement?.reach.worktree;
    const isGuarded =
      this.sandboxed && byPerson === false && !!worktree && !!ask.paths?.every((path) => isWithin(worktree, path));
    if (isGuarded) ask.needsPerson = true;
    const allowedAtGate = byPerson !== undefined && !isGuarded;
    return { decision: allowedAtGate || (await this.#isAllowed(id, threadId, ask)) ? "accept" : "decline" };
  }

  async #permissions({ threadId, reason, permissions }: PermissionsRequestApprovalParams, id: RpcId): Promise<object> {
    const ask = {
      ...otherAsk("request_permissions", JSON.stringify(permissions, null, 2)),
      reason: reason ?? undefined,
      sandboxed: false,
      needsPerson: true,
    };
    return { permissions: (await this.#isAllowed(id, threadId, ask)) ? permissions : {}, scope: "turn" };
  }

  async #questions({ questions }: ToolRequestUserInputParams, id: RpcId): Promise<object> {
    const parts = questions.map(({ question, header, options, isSecret }) => ({
      text: question,
      header,
      options: options ?? [],
      multiSelect: false,
      ...(isSecret && { secret: true }),
    }));
    const reply = await this.#ask(id, { kind: "question", questions: parts, blocking: true });
    const answers = reply.kind === "answer" ? reply.answers : [];
    return {
      answers: Object.fromEntries(questions.map((part, index) => [part.id, { answers: answers[index] ?? [] }])),
    };
  }

  /** Codex asks about an MCP tool with a form that has no fields. A real form cannot be shown, and is declined. */
  async #elicitation(
    params: McpServerElicitationRequestParams,
    id: RpcId,
  ): Promise<McpServerElicitationRequestResponse> {
    const declined = { action: "decline", content: null, _meta: null } as const;
    if (params.mode !== "form" || Object.keys(params.requestedSchema.properties).length > 0) {
      const message = "message" in params ? `${params.message} ${"url" in params ? params.url : ""}` : params.title;
      const words = notice("mcpFormDeclined", { server: params.serverName, message: message.trim() });
      this.host.emit({ type: "notice", level: "warning", notice: words });
      return declined;
    }
    const { tool_params: input } = (params._meta ?? {}) as { tool_params?: unknown };
    const name = /tool "([^"]+)"/.exec(params.message)?.[1];
    const tool = name ? `${params.serverName}.${name}` : params.serverName;
    const ask = otherAsk(tool, [params.message, JSON.stringify(input, null, 2)].filter(Boolean).join("\n"));
    // A rule would cover all that the server asks.
    if (!name) ask.needsPerson = true;
    return (await this.#isAllowed(id, params.threadId, ask))
      ? { ...declined, action: "accept", content: {} }
      : declined;
  }
}
