import { refusal } from "../../i18n/errors.ts";
import type { Capabilities } from "../../model/agent-info.ts";
import { addedAgentFolders } from "../../sandbox/secrets.ts";
import type { Agent } from "../contract.ts";
import { acpAdapter } from "./adapter.ts";
import type { Profile } from "./profile.ts";
import { geminiProfile } from "./profiles/gemini.ts";
import { grokProfile } from "./profiles/grok.ts";
import { opencodeProfile } from "./profiles/opencode.ts";
import { ownFolders } from "./sandbox.ts";

/** What the protocol lets any agent do. Its handshake then says which of these it does. */
const STANDARD: Capabilities = {
  steer: false,
  questions: false,
  denialReason: false,
  plans: true,
  planMode: false,
  resume: true,
  fork: false,
  images: true,
  changeModel: true,
  sandbox: true,
  tokens: true,
  cost: false,
  budget: false,
  effort: false,
  titles: false,
  usageWindows: false,
};

interface Description extends Omit<Agent, "capabilities" | "adapter"> {
  capabilities: Partial<Capabilities>;
  profile: Profile;
}

function acpAgent({ profile, ...description }: Description): Agent {
  const capabilities = { ...STANDARD, ...description.capabilities };
  return {
    ...description,
    capabilities,
    adapter({ command, args, env }) {
      const program = command ?? profile.command;
      if (!program) throw refusal("agentNeedsCommand", { agent: description.id });
      return acpAdapter({
        label: description.label,
        capabilities,
        profile: { ...profile, command: program, args: args ?? profile.args },
        env: env ?? {},
      });
    },
  };
}

export const grok = acpAgent({
  id: "grok",
  label: "Grok",
  capabilities: {
    steer: true,
    questions: true,
    denialReason: true,
    fork: true,
    effort: true,
    titles: true,
  },
  installHint: "npm install -g @xai-official/grok",
  loginHint: "grok login",
  testedVersions: "~1.0.41",
  profile: grokProfile,
});

export const gemini = acpAgent({
  id: "gemini",
  label: "Gemini CLI",
  capabilities: { plans: false },
  installHint: "npm install -g @google/gemini-cli",
  loginHint: "gemini",
  testedVersions: "~0.72.0",
  profile: geminiProfile,
});

export const opencode = acpAgent({
  id: "opencode",
  label: "opencode",
  capabilities: { steer: true, cost: true, titles: true },
  installHint: "npm install -g opencode-ai",
  loginHint: "opencode auth login",
  testedVersions: "~1.19.5",
  profile: opencodeProfile,
});

/** An agent that is known only from the configuration. */
export const configuredAgent = (id: string): Agent =>
  acpAgent({
    id,
    label: id,
    capabilities: { cost: true, titles: true },
    installHint: null,
    loginHint: null,
    testedVersions: null,
    profile: {
      command: "",
      args: [],
      ownFolders: ({ env }) => ownFolders(...addedAgentFolders(id, env)),
      readsOwnFolders: true,
    },
  });
