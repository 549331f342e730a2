import type { RequestPermissionRequest, SessionNotification } from "@agentclientprotocol/sdk";
import type { Capabilities } from "../../model/agent-info.ts";
import type { PermissionAsk } from "../../model/request.ts";
import type { Mode } from "../../model/settings.ts";
import type { Env } from "../../platform/paths.ts";
import type { Place } from "../../platform/process.ts";
import type { Limits } from "../../sandbox/reach.ts";
import type { AgentHost, Message, OpenOptions, Probe } from "../contract.ts";
import type { OwnFiles } from "../instruction-files.ts";
import type { RpcPeer } from "../rpc.ts";
import type { Models } from "./models.ts";
import type { ToolCall } from "./tools.ts";
import type { Turns } from "./turns.ts";

/** How an agent differs from the bare protocol. One that is only configured has `command` and `args` alone. */
export interface Profile {
  command: string;
  args: string[];
  /** The arguments of a login that needs no terminal. */
  login?: { browser: string[]; device: string[] };
  /** The option that, followed by an id, opens that conversation on a terminal. */
  resumeOption?: string;
  instructionFiles?: OwnFiles;
  /**
   * How instructions reach it: anew at each `launch`, or when the `conversation` is made, until its model changes.
   * Otherwise, and after that, they go before a prompt.
   */
  takesInstructions?: "launch" | "conversation";
  /** Capabilities that the agent advertises wrongly. */
  corrections?: Partial<Capabilities>;
  /** A shell call's title is its whole command, which it sends nowhere else. */
  titleIsCommand?: boolean;
  /** It drops a turn that was interrupted or failed from its conversation, with the prompt. */
  forgetsUnfinishedTurns?: boolean;
  /** A second prompt joins the running turn. */
  promptJoinsTurn?: boolean;
  /** The folders of its own that it must write in the sandbox. It makes those that must exist to be guarded. */
  ownFolders?(options: OpenOptions): Partial<Limits>;
  /** Nothing keeps its file tools out of those folders. */
  readsOwnFolders?: boolean;
  /** What its commands may read in those folders, besides the folders of settings. */
  readable?(options: OpenOptions): string[];
  /** The user's files that declare a hook, a server or a plugin for it to start. */
  filesWithPrograms?(options: OpenOptions): string[];
  /** It runs every command with $SHELL, or with the `bash` on PATH. */
  usesShell?: boolean;
  /** What it is started with depends on whether the mode is `auto`. */
  launchesByMode?: boolean;
  askingRule?(options: OpenOptions): AskingRule;
  /** The exact name of the tool that a call is of, where the call's own name covers many. */
  toolOf?(call: ToolCall): string | undefined;
  /** Tools of no standard kind that act only inside the sandbox. */
  sandboxedTools?: string[];
  /** An edit that its sandbox would refuse even if allowed. Throws, with words for the model, if nobody can make it. */
  outsideEdit?(call: ToolCall, paths: string[], options: OpenOptions): OutsideEdit | undefined;
  /** Whether it is signed in, and its version. By default, being installed is all that can be known. */
  probe?(program: string, place: Place): Promise<Probe>;
  /** Writes what the agent needs into `options.scratch`, and says how to start it. */
  launch?(options: OpenOptions, sandboxed: boolean): Launch;
  /** The HTTP status behind one of its error messages, if only the wording tells. */
  statusIn?(message: string): number | undefined;
  extend?(connection: Connection): Extension;
}

export interface OutsideEdit {
  path: string;
  before: string | null;
  after: string;
  apply(): void;
}

/** The rule of the user's that wants a person asked about a call, if there is one. */
export type AskingRule = (ask: PermissionAsk, call: ToolCall) => string | undefined;

/** What a hook of the user's says against a call. */
export interface Objection {
  kind: "deny" | "ask";
  reason: string;
}

export interface Launch {
  args?: string[];
  env?: Env;
  /** The port that it is told to listen on. Another program may take it first, so a failed start is tried again. */
  port?: number;
  /** The agent follows the user's own rules and may not ask, so a stricter mode needs a new process. */
  ownRules?: boolean;
  /** The `_meta` of the request that opens the conversation. */
  meta?: Record<string, unknown>;
}

/** A profile with the user's overrides applied. */
export interface AcpAgent {
  label: string;
  capabilities: Capabilities;
  profile: Profile;
  env: Env;
}

/** The connection, as an extension sees it. */
export interface Connection {
  readonly peer: RpcPeer;
  readonly host: AgentHost;
  readonly options: OpenOptions;
  readonly launch: Launch;
  readonly turns: Turns;
  readonly models: Models;
  /** Empty until the conversation is open. */
  readonly sessionId: string;
  /** The words that run a program in the session's sandbox, if it has one. */
  confined(argv: string[], env: Env): string[];
}

/** Handles what one vendor adds to the protocol. */
export interface Extension {
  /** Runs before the conversation is opened. If it returns variables, the agent is restarted with them. */
  relaunchWith?(): Promise<Env | undefined>;
  /** Runs once the conversation is open, before any prompt. */
  prepare?(): Promise<void>;
  /** Sees each update first, and returns true if nothing more is to be made of it. */
  onUpdate?(notification: SessionNotification): boolean;
  onNotification?(method: string, params: unknown): void;
  /** Undefined for a method that it does not know. */
  onRequest?(method: string, params: unknown): unknown;
  /** Judges a request by the user's hooks. `pass` is for one that the agent has made only for their sake. */
  judge?(call: ToolCall, request: RequestPermissionRequest): Promise<Objection | "pass" | null>;
  onMode?(mode: Mode): void;
  onStderr?(text: string): void;
  /** The text of a message, as it must be sent for the agent to take it. */
  rewriteMessage?(text: string): string;
  /** The `_meta` of a denial that carries its reason. */
  denial?(reason: string): Record<string, unknown>;
  steer?(message: Message): Promise<boolean>;
  /** Reports the tokens that are new. False leaves that to the protocol's own figure. */
  reportTokens?(): Promise<boolean>;
  /** Runs before a turn is reported as over. Returns a name for this point of the conversation, if it can fork. */
  afterTurn?(): Promise<string | undefined>;
  /** Copies a conversation up to an anchor, and returns the copy's id. */
  fork?(source: { id: string; cwd: string; anchor: string | null }): Promise<string>;
}
