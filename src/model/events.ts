import type { AgentCommand, Capabilities, UsageWindow } from "./agent-info.ts";
import type { ToolCategory, ToolState } from "./log.ts";
import type { Notice } from "./notice.ts";
import type { Ask } from "./request.ts";
import type { Conversation, PlanItem, Progress, Session, StoredMessage, Tokens } from "./session.ts";
import type { FailureCause } from "./status.ts";

/** A tool call's start, progress or end. A later event with the same id sets only the fields that it has. */
export interface ToolEvent {
  type: "tool";
  id: string;
  name?: string;
  category?: ToolCategory;
  /** The command of a shell call, whole; for other tools the path, pattern or subject. */
  title?: string;
  state?: ToolState;
  /** All of the output so far, not a delta. */
  output?: string;
  /** A unified diff. */
  diff?: string;
}

/** What an adapter makes of an agent's messages. */
export type AgentEvent =
  /** The conversation is open. `resumed` is false for a new one, also when the one asked for could not be had. */
  | { type: "ready"; conversationId: string; resumed: boolean; capabilities: Capabilities; sandboxed: boolean }
  /** The message last sent is now part of the agent's conversation. */
  | { type: "accepted" }
  /** The agent began a turn by itself, as after a background task. Ignored during a turn. */
  | { type: "turn_started" }
  | { type: "text" | "thinking"; delta: string }
  /** The next text is a new message. A tool call or a retry implies it. */
  | { type: "message_end" }
  | ToolEvent
  | { type: "plan"; items: PlanItem[] }
  /** A reply is arriving that has nothing to show yet. `length` counts its characters, where they are known. */
  | { type: "progress"; length?: number }
  /** Every background task that is alive; replaces the list. Those that are not among `commands` are sub-agents. */
  | { type: "tasks"; ids: string[]; commands?: string[] }
  | { type: "task"; id: string; state: "running" | "paused" | "completed" | "failed" | "stopped" }
  | { type: "model"; model: string }
  /** The user or the agent has changed these inside the agent, so its next process must start with them. */
  | { type: "chosen"; choices: Partial<Pick<Session, "chosenModel" | "effort" | "planning">> }
  /** `tokens` and `costUsd` are increases since the last such event. `memo` is stored together with them. */
  | {
      type: "usage";
      tokens?: Tokens;
      costUsd?: number;
      context?: { used: number; size: number };
      memo?: Conversation["memo"];
    }
  /** `overage`: whether the plan is used up, and the vendor goes on at a charge. */
  | { type: "limits"; windows: UsageWindow[]; plan?: string; overage?: boolean }
  | { type: "commands"; commands: AgentCommand[] }
  | { type: "title"; title: string }
  /** With `once`, it is dropped if this session has been told the same before. */
  | { type: "notice"; notice: Notice; level: "info" | "warning"; once?: boolean }
  /** The agent met a fault and will try again. The daemon decides when that has gone on too long. */
  | {
      type: "retry";
      attempt: number;
      cause: FailureCause;
      message: string;
      resetAt?: number;
      /** How long it waits before it does. */
      delayMs?: number;
      /** It will try another transport after a few attempts, so these say nothing of the service. */
      fallsBack?: boolean;
    }
  /**
   * The turn ended with no fault: `denied` where a denial ends it, `cancelled` after an interrupt.
   * `anchor` names this point of the conversation, for a later fork.
   */
  | { type: "result"; outcome: "completed" | "denied" | "cancelled"; anchor?: string }
  /** The turn ended in a fault. `notice` words it better than `message` where the adapter can. */
  | { type: "failure"; cause: FailureCause; message: string; notice?: Notice; resetAt?: number }
  /** The stream ended; always the last event. */
  | { type: "closed"; message?: string };

/** What the user and the daemon do to a session. */
export type ControlEvent =
  | { type: "message"; message: StoredMessage }
  /** A waiting message was taken back, or joined the running turn. */
  | { type: "unqueue" | "steered"; seq: number }
  /** `message` is the "continue" to send if the agent already has the prompt. */
  | { type: "resume"; message: StoredMessage | null }
  | { type: "begin_turn" }
  /** The agent has this message, perhaps only after its turn was interrupted. */
  | { type: "delivered"; seq: number }
  | { type: "workspace_ready" }
  | { type: "process_started" }
  /** A result, with what the daemon saw of the turn's last message. */
  | { type: "finished"; asks: boolean; offers?: boolean }
  | { type: "ask"; ask: Ask }
  | { type: "settled"; requestId: string }
  /** `keepsPrompt`: the stop was a side effect, so a prompt that the agent never got is still wanted. */
  | { type: "interrupt"; keepsPrompt?: boolean }
  | { type: "switch_agent"; agent: string; lastSeq: number }
  | { type: "brief"; text: string }
  /** The agent has its handoff, and the first `count` briefings. */
  | { type: "briefed"; count: number }
  | { type: "awaits"; ids: string[] }
  | { type: "dependency_lost"; error: Notice }
  /** Landing met a conflict, or with null, that conflict is gone. */
  | { type: "conflict"; error: Notice | null; source?: "landing" | "obstacle" }
  | { type: "archive"; status: "merged" | "discarded" }
  /** The user has worked in the vendor's own program, and changed files or, with `spoke`, gone on with the conversation. */
  | { type: "outside_turn"; spoke: boolean }
  | { type: "restore" }
  /** Takes over what the same session knows on another machine. With `isUnderWay`, its agent has begun there. */
  | { type: "adopt"; progress: Partial<Progress>; isUnderWay?: boolean };

export type SessionEvent = AgentEvent | ControlEvent;
