import type { AgentOverride } from "../../model/settings.ts";
import { findProgram, type Place } from "../../platform/process.ts";
import type { Program } from "../child.ts";
import type { Adapter, Agent } from "../contract.ts";
import { CodexConnection } from "./connection.ts";
import { conversationFile, listConversations, readConversation, resumeArguments } from "./conversations.ts";
import { catalogue, probe, usage } from "./server.ts";

function adapter({ command = "codex", args = [], env: added }: AgentOverride): Adapter {
  const program = ({ cwd, env }: Place): Program => ({ argv: [command, ...args], cwd, env: { ...env, ...added } });
  return {
    open: (options, host) => new CodexConnection(codex, program(options), options, host),
    probe: async (place) =>
      findProgram(command, program(place)) ? probe(program(place)) : { state: "missing", version: null, plan: null },
    catalogue: (place) => catalogue(program(place)),
    usage: (place) => usage(program(place)),
    conversations: {
      command: ({ reach }, id) => ({ argv: [command, ...args, ...resumeArguments(id, reach)], env: added ?? {} }),
      read: (place, id) => readConversation(program(place), id),
      file: (place, id) => conversationFile(program(place), id),
      list: (place) => listConversations(program(place)),
    },
    loginCommand: (_place, device) => [command, ...args, "login", ...(device ? ["--device-auth"] : [])],
  };
}

export const codex: Agent = {
  id: "codex",
  label: "Codex",
  capabilities: {
    steer: true,
    questions: true,
    denialReason: true,
    plans: true,
    planMode: false,
    resume: true,
    fork: true,
    images: true,
    changeModel: true,
    sandbox: true,
    tokens: true,
    cost: false,
    budget: false,
    effort: true,
    titles: true,
    usageWindows: true,
  },
  installHint: "npm install -g @openai/codex",
  loginHint: "codex login",
  testedVersions: "~0.177.4",
  adapter,
};
