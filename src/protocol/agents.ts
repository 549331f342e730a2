import * as z from "zod/mini";
import type { AgentCommand, AgentInfo, ModelInfo, UsageWindow } from "../model/agent-info.ts";
import type { Notice } from "../model/notice.ts";
import { flag, id, method, optionalText } from "./method.ts";

export interface AgentsView {
  agents: AgentInfo[];
  /** The default agent's usage windows. */
  usage: UsageWindow[];
  /** Set while the vendor's own cache says that conversations are used for training. */
  training: { recordedAt: number; url: string } | null;
}

export interface LoginProgress {
  agent: string;
  url: string | null;
  code: string | null;
  /** The vendor's command waits for a pasted code. */
  wantsInput: boolean;
  output: string;
}

const agent = z.string();

export const agentMethods = {
  /** Probes every agent, or `only` that one, and waits for the answers. It lists them all either way. */
  "agent.list": method("read", { only: optionalText }).returns<AgentInfo[]>(),
  /** Answers at once with what is known, and sends `agents` as probes and sessions tell more. */
  "agent.watch": method("read", {}).returns<AgentsView>(),
  /** The agent's own catalogue; empty when it cannot be had. */
  "agent.models": method("read", { agent }).returns<ModelInfo[]>(),
  /** Slash commands and skills of that session's agent, or else of the named or default one. */
  "agent.commands": method("read", { id: z.optional(id), agent: optionalText }).returns<AgentCommand[]>(),
  /** Sends `login` while it runs, and answers once it has ended and the agent was probed again. */
  "agent.login": method("user", { agent, device: flag }).returns<{ agent: AgentInfo; error: Notice | null }>(),
  "agent.loginInput": method("user", { agent, text: z.string() }).returns(),
  "agent.cancelLogin": method("user", { agent }).returns(),
  "agent.dismissTraining": method("user", {}).returns(),
};

export interface AgentNotifications {
  agents: AgentsView;
  login: LoginProgress;
}
