import { existsSync } from "node:fs";
import type { Settings } from "@anthropic-ai/claude-agent-sdk";
import type { Reach } from "../contract.ts";

export function sandboxSettings({ writable, protected: guarded, network }: Reach): Settings["sandbox"] {
  return {
    enabled: true,
    failIfUnavailable: true,
    // Every command comes to codiva, so that a change of mode holds at once.
    autoAllowBashIfSandboxed: false,
    filesystem: {
      disabled: false,
      allowWrite: writable,
      // On Linux the sandbox guards a missing path by making an empty file there, which git reads as a broken ref.
      denyWrite: process.platform === "linux" ? guarded.filter((path) => existsSync(path)) : guarded,
    },
    network: network
      ? { allowedDomains: ["*"], allowLocalBinding: true }
      : { deniedDomains: ["*"], strictAllowlist: true },
  };
}
