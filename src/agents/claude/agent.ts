import type { AgentOverride } from "../../model/settings.ts";
import type { Place } from "../../platform/process.ts";
import type { Program } from "../child.ts";
import type { Adapter, Agent } from "../contract.ts";
import { ClaudeConnection } from "./connection.ts";
import { conversationFile, listConversations, readConversation } from "./conversations.ts";
import { catalogue, probe, usage } from "./inquiries.ts";
import { findClaude, requireClaude, withOverride } from "./process.ts";
import { trainingNotice } from "./user-files.ts";

function adapter(override: AgentOverride): Adapter {
  const program = (place: Place): Program => requireClaude(override, place);
  return {
    open: (options, host) => new ClaudeConnection(claude, program(options), options, host),
    probe: async (place) => {
      const found = findClaude(override, place);
      return found ? probe(found) : { state: "missing", version: null, plan: null };
    },
    catalogue: async (place) => catalogue(program(place)),
    usage: async (place) => usage(program(place)),
    conversations: {
      command: (place, id) => ({ argv: [...program(place).argv, "--resume", id], env: override.env ?? {} }),
      read: (place, id) => readConversation(withOverride(override, place), id),
      file: (place, id) => conversationFile(withOverride(override, place), id),
      list: (place) => listConversations(withOverride(override, place)),
    },
    loginCommand: (place) => [...program(place).argv, "auth", "login"],
    trainingNotice: (place) => trainingNotice(withOverride(override, place).env),
  };
}

export const claude: Agent = {
  id: "claude",
  label: "Claude",
  capabilities: {
    steer: true,
    questions: true,
    denialReason: true,
    plans: true,
    planMode: true,
    resume: true,
    fork: true,
    images: true,
    changeModel: true,
    sandbox: true,
    tokens: true,
    cost: true,
    budget: true,
    effort: true,
    titles: true,
    usageWindows: true,
  },
  installHint: "npm install -g @anthropic-ai/claude-code",
  loginHint: "claude auth login",
  testedVersions: "~2.1.358",
  adapter,
};
