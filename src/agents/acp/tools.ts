import type { ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import type { ToolEvent } from "../../model/events.ts";
import type { ToolCategory, ToolState } from "../../model/log.ts";
import { shownPath, unifiedDiff } from "../tool-calls.ts";
import { fieldsOf, itemsOf, textOf } from "./wire.ts";

const CATEGORIES = new Map<ToolKind | null | undefined, ToolCategory>([
  ["execute", "command"],
  ["edit", "edit"],
  ["delete", "edit"],
  ["move", "edit"],
  ["read", "read"],
  ["search", "search"],
  ["fetch", "fetch"],
]);

/** What is known of a call so far. Each update carries only the fields that changed. */
export interface ToolCall {
  id: string;
  name: string;
  category: ToolCategory;
  title: string;
  /** Set only where it is certainly the whole command. */
  command?: string;
  input: Record<string, unknown>;
  locations: string[];
  content: ToolCallContent[];
  /** The vendor's own additions to the latest update. */
  meta: Record<string, unknown>;
  /** How it ended, where codiva and not the agent decided that. */
  overriddenState?: ToolState;
}

/** Some agents run the command as an argument list. Only plain words can be joined without changing what they mean. */
function commandIn({ command }: Record<string, unknown>): string | undefined {
  const isPlain = Array.isArray(command) && command.every((word) => /^[\w./:=@+-]+$/.test(textOf(word)));
  return isPlain ? command.join(" ") : textOf(command) || undefined;
}

export const diffOf = (content: ToolCallContent[], cwd: string): string =>
  content
    .map((item) =>
      item.type === "diff"
        ? unifiedDiff(shownPath(textOf(item.path), cwd), textOf(item.oldText) || null, textOf(item.newText))
        : "",
    )
    .join("");

export const outputOf = (content: ToolCallContent[]): string =>
  content
    .flatMap((item) => (item.type === "content" && item.content?.type === "text" ? [textOf(item.content.text)] : []))
    .join("\n");

/** The calls that have not ended. */
export class ToolCalls {
  readonly #open = new Map<string, ToolCall>();

  constructor(
    private readonly cwd: string,
    private readonly titleIsCommand: boolean,
  ) {}

  /** The call as it stands after an update, which is not kept. */
  preview(update: ToolCallUpdate): ToolCall {
    const id = textOf(update.toolCallId);
    const known = this.#open.get(id);
    const title = textOf(update.title) || (known?.title ?? "");
    const category = update.kind ? (CATEGORIES.get(update.kind) ?? "other") : (known?.category ?? "other");
    const input = update.rawInput ? fieldsOf(update.rawInput) : (known?.input ?? {});
    const locations = itemsOf(update.locations).map(({ path }) => textOf(path));
    const toolName = /^[\w.-]+$/.test(title) && !this.titleIsCommand ? title : "";
    return {
      id,
      name: known?.name ?? (textOf(fieldsOf(update).name) || toolName || textOf(update.kind) || "tool"),
      category,
      title,
      command: category === "command" ? (commandIn(input) ?? (this.titleIsCommand ? title : undefined)) : undefined,
      input,
      locations: locations.length > 0 ? locations : (known?.locations ?? []),
      content: update.content ? itemsOf(update.content) : (known?.content ?? []),
      meta: fieldsOf(update._meta),
      overriddenState: known?.overriddenState,
    };
  }

  apply(update: ToolCallUpdate, isNew: boolean): ToolEvent | null {
    const wasOpen = this.#open.has(update.toolCallId);
    const call = this.preview(update);
    if (!call.id) return null;
    const ended = update.status === "completed" || update.status === "failed";
    if (ended) this.#open.delete(call.id);
    // An update that comes after the end must not open the call again.
    else if (wasOpen || isNew) this.#open.set(call.id, call);

    const event: ToolEvent = { type: "tool", id: call.id };
    if (wasOpen || isNew)
      Object.assign(event, { name: call.name, category: call.category, title: this.#titleOf(call) });
    else if (!ended) return null;
    if (ended) event.state = call.overriddenState ?? (hasFailed(update) ? "failed" : "done");
    else if (!wasOpen) event.state = "running";
    if (!update.content || (call.overriddenState && call.overriddenState !== "denied")) return event;
    const diff = diffOf(call.content, this.cwd);
    if (diff) event.diff = diff;
    // Before a call runs, its content is a description and not yet output.
    else if (ended || (update.status === "in_progress" && !isNew)) event.output = outputOf(call.content);
    return event;
  }

  /** Fixes the state in which the call will end, so that a denial is not shown as a fault. */
  overrideState(id: string, state: ToolState): ToolEvent | null {
    const call = this.#open.get(id);
    if (!call) return null;
    call.overriddenState = state;
    return { type: "tool", id, state };
  }

  has(id: string): boolean {
    return this.#open.has(id);
  }

  clear(): void {
    this.#open.clear();
  }

  #titleOf({ command, category, locations, title }: ToolCall): string {
    if (command) return command;
    if ((category !== "edit" && category !== "read") || locations.length === 0) return title;
    return locations.map((path) => shownPath(path, this.cwd)).join(", ");
  }
}

/** Agents call a command `completed` whatever it exited with. */
function hasFailed({ status, rawOutput }: ToolCallUpdate): boolean {
  const output = fieldsOf(rawOutput);
  return status === "failed" || Boolean(output.exit_code ?? fieldsOf(output.metadata).exit);
}
