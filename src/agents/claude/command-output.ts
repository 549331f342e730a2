import type { SDKMessage } from "@anthropic-ai/claude-agent-sdk";
import type { AgentEvent } from "../../model/events.ts";

const READ_EVERY_MS = 1000;

/** Claude Code streams no command's output, but tells its end when asked. It announces a command that runs for a while. */
export class CommandOutput {
  /** By the id of the tool call. */
  readonly #timers = new Map<string, Timer>();

  constructor(
    private readonly read: (task: string) => Promise<{ output: string }>,
    private readonly emit: (event: AgentEvent) => void,
  ) {}

  take(message: SDKMessage): void {
    if (message.type === "result") this.stop();
    else if (message.type === "system" && message.subtype === "task_started") {
      const { task_type, task_id, tool_use_id, is_backgrounded } = message;
      if (task_type === "local_bash" && tool_use_id && !is_backgrounded) this.#follow(tool_use_id, task_id, "");
    } else if (message.type === "user" && Array.isArray(message.message.content)) {
      for (const block of message.message.content) if (block.type === "tool_result") this.#end(block.tool_use_id);
    }
  }

  stop(): void {
    for (const id of this.#timers.keys()) this.#end(id);
  }

  #end(id: string): void {
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
  }

  #follow(id: string, task: string, known: string): void {
    const poll = async (): Promise<void> => {
      // An older Claude Code refuses, and the output then comes with the result.
      const answer = await this.read(task).catch(() => null);
      if (!answer || !this.#timers.has(id)) return;
      if (answer.output !== known) this.emit({ type: "tool", id, output: answer.output });
      this.#follow(id, task, answer.output);
    };
    this.#timers.set(id, setTimeout(poll, READ_EVERY_MS));
  }
}
