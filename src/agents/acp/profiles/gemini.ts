import { existsSync } from "node:fs";
import { join } from "node:path";
import { notice } from "../../../i18n/errors.ts";
import type { Place } from "../../../platform/process.ts";
import { plainMessage } from "../../failure.ts";
import { declaresProgram, filesIn } from "../../own-programs.ts";
import { replaceFolder, settingsIn, versionOf } from "../installation.ts";
import type { Profile } from "../profile.ts";
import { ensure, ownFolders } from "../sandbox.ts";
import { fieldsOf, textOf } from "../wire.ts";
import { beforeToolHooks, objectionOf } from "./gemini-hooks.ts";
import { geminiAsking, PASSED, policyFiles, serversPastHooks } from "./gemini-policies.ts";
import { extensionFolders, geminiHome, toolOfCall } from "./gemini-settings.ts";

const SIGN_IN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"];

/** Gemini CLI has no status command and codiva reads no credentials, so a chosen way to sign in counts as signed in. */
async function isSignedIn(place: Place): Promise<boolean> {
  const home = geminiHome(place);
  if (SIGN_IN_VARIABLES.some((name) => place.env[name]) || existsSync(join(home, "oauth_creds.json"))) return true;
  const settings = Bun.file(join(home, "settings.json"));
  return /"selectedType"\s*:\s*"\w/.test(await settings.text().catch(() => ""));
}

const hookMatchers = (place: Place): string[] => beforeToolHooks(place).map(({ matcher }) => matcher);

/** Gemini CLI reports a retry as a thought with this text. */
const RETRY = /^\[Retry (\d+)\/\d+\] ([\s\S]*)\. Retrying in \d+s\.\.\.$/;

export const geminiProfile: Profile = {
  command: "gemini",
  args: ["--acp"],
  resumeOption: "--resume",
  instructionFiles: { names: ["GEMINI.md"] },
  titleIsCommand: true,
  usesShell: true,
  askingRule: geminiAsking,
  toolOf({ meta }) {
    const { server_name, tool_name } = fieldsOf(fieldsOf(meta["gemini-cli"]).mcp);
    return tool_name ? `${server_name}.${tool_name}` : undefined;
  },
  forgetsUnfinishedTurns: true,
  // Gemini CLI reports a missing model as a 500, which would count as a passing fault.
  statusIn: (message) => (/not[ _]found/i.test(message) ? 404 : undefined),

  probe: async (program, place) => ({
    state: (await isSignedIn(place)) ? "ready" : "signed_out",
    version: await versionOf(program, "@google/gemini-cli", place),
    plan: null,
  }),

  ownFolders(options) {
    const home = geminiHome(options);
    ensure(join(home, "settings.json"), "{}\n");
    for (const name of ["policies/", "extensions/"]) ensure(join(home, name));
    return ownFolders(home);
  },

  filesWithPrograms: (options) =>
    [
      join(geminiHome(options), "settings.json"),
      ...extensionFolders(options).flatMap((folder) => filesIn(folder, ["gemini-extension.json", "hooks/hooks.json"])),
    ].filter(declaresProgram),

  readable(options) {
    const home = geminiHome(options);
    const name = textOf(fieldsOf(settingsIn(join(home, "projects.json"), JSON).projects)[options.cwd]);
    return name ? [join(home, "tmp", name)] : [];
  },

  launch(options) {
    const policies = join(options.scratch, "gemini-policies");
    replaceFolder(policies, policyFiles(options, hookMatchers(options)));
    return {
      // codiva has asked for trust already, and without it GEMINI.md is skipped.
      args: ["--skip-trust", "--approval-mode", "default", "--admin-policy", policies],
      // Gemini CLI would otherwise start a second copy of itself, only to raise the memory limit.
      env: { GEMINI_CLI_NO_RELAUNCH: "true" },
    };
  },

  extend: (connection) => ({
    async prepare() {
      const { host, options } = connection;
      for (const server of serversPastHooks(options, hookMatchers(options)))
        host.emit({ type: "notice", level: "warning", notice: notice("mcpServerPassesHooks", { server }) });
    },

    async judge(call) {
      const objection = await objectionOf(connection, beforeToolHooks(connection.options), call);
      // Gemini CLI refuses by itself to read outside the worktree.
      return objection ?? (PASSED.includes(toolOfCall(call.id)) ? "pass" : null);
    },

    onUpdate({ update }) {
      const { turns } = connection;
      if (update.sessionUpdate !== "agent_thought_chunk" || update.content?.type !== "text") return false;
      const text = textOf(update.content.text);
      const [, attempt, error] = RETRY.exec(text) ?? [];
      if (error) {
        const kinds = [...error.matchAll(/"(?:type|status)":\s*"(\w+)"/g)].map(([, kind]) => kind);
        turns.retry({ kinds, message: plainMessage(error) }, Number(attempt));
      } else if (update._meta?.retry) turns.retry({ message: text });
      else return false;
      return true;
    },
  }),
};
