import type { AgentCommand, AgentState, Capabilities, ModelInfo, UsageWindow } from "../model/agent-info.ts";
import type { AgentEvent } from "../model/events.ts";
import type { Ask, Reply } from "../model/request.ts";
import type { Conversation } from "../model/session.ts";
import type { AgentOverride, Mode, Settings } from "../model/settings.ts";
import type { Listener } from "../platform/listeners.ts";
import type { Place } from "../platform/process.ts";
import type { Reach } from "../sandbox/reach.ts";

export interface Message {
  text: string;
  images: { path: string; mediaType: string }[];
  /** The user wrote it, and neither codiva nor someone whose words it quotes. */
  byUser?: boolean;
}

/** The settings that an adapter may read. A change to one gives the next turn a new process. */
export const ADAPTER_SETTINGS = [
  "permissionMode",
  "claudeSettingSources",
  "codexSandbox",
  "codexNetworkAccess",
] as const;

/** An MCP server on stdio, which the agent starts. */
export interface ToolServer {
  name: string;
  command: string;
  args: string[];
}

export interface OpenOptions extends Place {
  reach: Reach;
  mode: Mode;
  /** The agent can read and run, but change nothing except its temporary folder: a reviewer or a planner. */
  readOnly?: boolean;
  /** The user has switched the sandbox off for this agent, so its commands ask. */
  unconfined?: boolean;
  /** Null for the agent's own default. */
  model: string | null;
  effort: string | null;
  /** The agent is to change nothing until the user has approved its plan. */
  planning?: boolean;
  /** What is left of the session's budget. */
  budgetUsd: number | null;
  /** To add to the agent's own system prompt. */
  instructions: string;
  /** Servers of codiva's own tools, besides the user's. */
  tools?: ToolServer[];
  /** The conversation to resume or fork. If it cannot be had, open a new one and say so in `ready`. */
  conversation: Conversation | null;
  /** The prompt to make a title of, if one is wanted. It must not cost another process. */
  titleFor: string | null;
  /** A private folder of this session's, outside the worktree, for files that the adapter needs. */
  scratch: string;
  settings: Pick<Settings, (typeof ADAPTER_SETTINGS)[number]>;
}

/** The daemon, as an adapter sees it. */
export interface AgentHost {
  emit(event: AgentEvent): void;
  /**
   * Applies the mode and the stored rules, else waits for the user; never rejects. Abort `signal` if the agent takes
   * the request back. The daemon itself sends the answer to a question that does not block.
   */
  ask(ask: Ask, signal?: AbortSignal): Promise<Reply>;
}

/** One agent process with one conversation. Each `send` ends in exactly one `result`, `failure` or `closed`. */
export interface AgentConnection {
  /** Starts a turn. Never called before `ready`, nor during a turn. */
  send(message: Message): void;
  /** Joins the running turn, which still ends in one event. False if the agent did not take the message. */
  steer(message: Message): Promise<boolean>;
  /** Ends the turn and its running command. If no final event follows in time, the daemon calls `close`. */
  interrupt(): void;
  /** True if it is in force now. After false, the daemon opens a new process for the next turn. */
  setMode(mode: Mode): Promise<boolean>;
  /** As `setMode`, but it need only hold from the next turn. */
  setModel(model: string | null): Promise<boolean>;
  /** The servers that the agent's commands have started. */
  listeners?(): Promise<Listener[]>;
  /** Ends the process and all its descendants, and resolves once they are gone. Safe to call twice. */
  close(): Promise<void>;
}

export interface Probe {
  state: AgentState;
  version: string | null;
  plan: string | null;
}

export interface Catalogue {
  models: ModelInfo[];
  commands: AgentCommand[];
}

/** A message of the user's, and what the agent said and did about it. */
export interface Exchange {
  prompt: string;
  events: AgentEvent[];
}

export interface PastConversation {
  id: string;
  title: string;
  /** Where it was held. */
  cwd: string;
  updatedAt: number;
}

/** The conversations that the vendor's program keeps for itself. */
export interface Conversations {
  /** Opens one on a terminal, for a person. `env` holds only what is to be added to that person's own. */
  command(place: Place & { reach: Reach }, id: string): { argv: string[]; env: Place["env"] };
  read(place: Place, id: string): Promise<Exchange[]>;
  /** The file that holds it, or in which the agent would find it. A copy of that resumes on another machine. */
  file?(place: Place, id: string): string;
  /** Those that were held in `place.cwd` or below it. */
  list?(place: Place): Promise<PastConversation[]>;
}

/** Drives one vendor's program. Only `open` may spend tokens. */
export interface Adapter {
  /** Throws a coded error if the program is missing. Any later fault, in the handshake too, is an event. */
  open(options: OpenOptions, host: AgentHost): AgentConnection;
  probe(place: Place): Promise<Probe>;
  catalogue(place: Place): Promise<Catalogue>;
  usage?(place: Place): Promise<{ windows: UsageWindow[]; plan: string | null }>;
  /** Set while the vendor's own cache says that conversations are used for training. */
  trainingNotice?(place: Place): { recordedAt: number; url: string } | null;
  conversations?: Conversations;
  /** The vendor's own login, or null if it has none that can run with no terminal. */
  loginCommand(place: Place, preferDeviceCode: boolean): string[] | null;
}

/** What is known of an agent without running anything. */
export interface Agent {
  id: string;
  label: string;
  /** What it is expected to do; `ready` has the last word. */
  capabilities: Capabilities;
  installHint: string | null;
  loginHint: string | null;
  testedVersions: string | null;
  adapter(override: AgentOverride): Adapter;
}

/** An agent finds its own command only at the very start of a message, so nothing may be put before one. */
export const isSlashCommand = (text: string): boolean => /^\/[\w:.-]+(\s|$)/.test(text);
