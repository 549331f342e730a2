import { join } from "node:path";
import { declaresProgram, filesIn } from "../../own-programs.ts";
import { outputOf, versionOf } from "../installation.ts";
import type { Profile } from "../profile.ts";
import { ensure, ownFolders } from "../sandbox.ts";
import { textOf } from "../wire.ts";
import { outsideEdit } from "./grok-edits.ts";
import { GrokExtension } from "./grok-extension.ts";
import { grokReadable, writePlugin } from "./grok-hooks.ts";
import { grokAsking, grokHome } from "./grok-rules.ts";

export const grokProfile: Profile = {
  command: "grok",
  args: ["agent", "--no-leader", "stdio"],
  resumeOption: "--resume",
  login: { browser: ["login"], device: ["login", "--device-auth"] },
  instructionFiles: { names: ["AGENTS.md", "CLAUDE.md"] },
  takesInstructions: "conversation",
  corrections: { images: true, fork: true },
  usesShell: true,
  launchesByMode: true,
  sandboxedTools: ["spawn_subagent"],
  outsideEdit,
  readable: grokReadable,
  askingRule: grokAsking,
  toolOf: ({ name, input }) => (name === "use_tool" ? textOf(input.tool_name) : undefined),

  ownFolders(options) {
    const home = grokHome(options);
    for (const name of ["config.toml", "hooks/", "hooks-paths", "plugins/", "trusted_folders.toml"])
      ensure(join(home, name));
    return ownFolders(home);
  },

  // Grok also starts what is set for Claude Code and Cursor.
  filesWithPrograms: (options) =>
    [
      ...filesIn(grokHome(options), [
        "*config.toml",
        "lsp.json",
        "hooks/*.json",
        "*plugins/**/{hooks,.mcp,.lsp,plugin}.json",
      ]),
      ...filesIn(join(options.env.HOME ?? "/", ".claude"), ["settings*.json"]),
      ...[".claude.json", ".cursor/hooks.json", ".cursor/mcp.json"].map((name) => join(options.env.HOME ?? "/", name)),
    ].filter(declaresProgram),

  async probe(program, place) {
    const [version, models] = await Promise.all([
      versionOf(program, "@xai-official/grok", place),
      outputOf([program, "models"], place),
    ]);
    return { state: /not authenticated/i.test(models) ? "signed_out" : "ready", version, plan: null };
  },

  launch(options, sandboxed) {
    const plugin = writePlugin(options, sandboxed);
    return {
      env: {
        // codiva has asked for trust already. Grok's own `--trust` would be saved in the user's configuration.
        GROK_FOLDER_TRUST: "0",
        // Each of these costs a model request, and only Grok's own app shows the result.
        GROK_TURN_SUMMARY: "0",
        GROK_SESSION_RECAP: "0",
        GROK_TITLE_REFRESH: "0",
        // The hook does not run in Grok's sub-agents, so codiva turns them off wherever commands have to ask.
        ...(options.mode === "full" || (sandboxed && options.mode === "auto")
          ? {}
          : { GROK_SUBAGENTS: "0", GROK_WORKFLOWS: "0" }),
      },
      meta: {
        rules: options.instructions,
        pluginDirs: [plugin],
        yoloMode: false,
        autoMode: false,
      },
    };
  },

  extend: (connection) => new GrokExtension(connection),
};
