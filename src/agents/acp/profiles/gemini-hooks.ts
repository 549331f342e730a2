// Gemini CLI runs no `BeforeTool` hook while it speaks ACP, so codiva runs them on each call that it is asked about.
import { join } from "node:path";
import { messageOf } from "../../../i18n/errors.ts";
import { type Place, run } from "../../../platform/process.ts";
import { settingsIn } from "../installation.ts";
import type { Connection, Objection } from "../profile.ts";
import { outputOf, type ToolCall } from "../tools.ts";
import { amountOf, fieldsOf, textOf } from "../wire.ts";
import { extensionFolders, geminiSettings, listOf, matches, toolOfCall } from "./gemini-settings.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/GeminiCli" : "/etc/gemini-cli";

interface Hook {
  matcher: string;
  command: string;
  timeoutMs: number;
  env: Place["env"];
}

export function beforeToolHooks(place: Place): Hook[] {
  const system = place.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? join(SYSTEM_FOLDER, "settings.json");
  const settings = [...geminiSettings(place), settingsIn(system, Bun.JSONC)];
  const switches = settings.map(({ hooksConfig }) => fieldsOf(hooksConfig));
  if (switches.findLast(({ enabled }) => enabled !== undefined)?.enabled === false) return [];
  const disabled = switches.flatMap((one) => listOf(one.disabled));
  const files = [
    ...settings.map((file) => ({ file, folder: "" })),
    ...extensionFolders(place).map((folder) => ({ file: settingsIn(join(folder, "hooks/hooks.json"), JSON), folder })),
  ];
  return files.flatMap(({ file, folder }) => {
    const names: Record<string, string> = folder
      ? { extensionPath: folder, workspacePath: place.cwd, "/": "/", pathSeparator: "/" }
      : {};
    return listOf(fieldsOf(file.hooks).BeforeTool)
      .map(fieldsOf)
      .flatMap(({ matcher, hooks }) =>
        listOf(hooks)
          .map(fieldsOf)
          .filter(({ name, command }) => textOf(command) && !disabled.includes(name ?? command))
          .map(({ command, timeout, env }) => ({
            matcher: textOf(matcher).trim().replace(/^\*$/, ""),
            command: textOf(command).replace(/\$\{(.+?)\}/g, (whole, name) => names[name] ?? whole),
            timeoutMs: amountOf(timeout) || DEFAULT_TIMEOUT_MS,
            env: fieldsOf(env) as Place["env"],
          })),
      );
  });
}

function parsed(text: string): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return {};
  }
}

/** The arguments that these tools put into their titles. */
const TITLES: Record<string, RegExp> = {
  glob: /^'(?<pattern>.*)'(?: within (?<dir_path>.*))?$/s,
  grep_search: /^'(?<pattern>.*)'(?: in (?<include_pattern>.*?))?(?: within (?<dir_path>.*))?$/s,
  list_directory: /^(?<dir_path>.*)$/s,
  google_web_search: /"(?<query>.*)"$/s,
};

/** The title of a call to an MCP server is its `command`, or `tool(name: value, ...)`, or has no arguments. */
function serverInputOf(title: string): object {
  const listed = /^[\w.-]+\((.*)\)$/s.exec(title)?.[1];
  if (!listed) return title.endsWith(" MCP Server)") ? {} : { command: title };
  return Object.fromEntries(
    [...listed.matchAll(/(\w+): (.*?)(?=, \w+: |$)/gs)].map(([, name, value]) => [name, value]),
  );
}

/** A request carries no arguments, so they are made again from what it shows. */
function inputOf({ command, content, title, locations: [path] }: ToolCall, tool: string): object {
  const shown = TITLES[tool]?.exec(title)?.groups;
  if (shown) return shown;
  if (tool.startsWith("mcp_")) return serverInputOf(title);
  const diff = content.find((item) => item.type === "diff");
  if (command) return { command };
  if (!diff) return path ? { file_path: path } : parsed(outputOf(content));
  const file_path = diff.path;
  return tool === "replace"
    ? { file_path, old_string: diff.oldText ?? "", new_string: diff.newText }
    : { file_path, content: diff.newText };
}

/** The strictest answer of the hooks that match. */
export async function objectionOf(connection: Connection, hooks: Hook[], call: ToolCall): Promise<Objection | null> {
  const { options, sessionId } = connection;
  const { cwd } = options;
  const tool = toolOfCall(call.id);
  const event = { hook_event_name: "BeforeTool", tool_name: tool, tool_input: inputOf(call, tool) };
  const input = JSON.stringify({ ...event, session_id: sessionId, cwd, timestamp: new Date().toISOString() });
  const folders = { GEMINI_PROJECT_DIR: cwd, GEMINI_CWD: cwd, CLAUDE_PROJECT_DIR: cwd, GEMINI_SESSION_ID: sessionId };
  const answerOf = async ({ command, timeoutMs, env: own }: Hook): Promise<Objection | null> => {
    const env = { ...options.env, ...folders, ...own };
    const argv = connection.confined(["bash", "-c", command], env);
    const { code, stdout, stderr } = await run(argv, { cwd, env, input, timeoutMs });
    const said = stdout.toString().trim() || stderr.trim();
    const { decision, reason, stopReason, systemMessage, continue: goesOn } = parsed(said);
    const words = textOf(reason ?? stopReason ?? systemMessage) || said;
    // Status 1 is only a warning.
    if (decision === "deny" || decision === "block" || goesOn === false || (code > 1 && said && !decision))
      return { kind: "deny", reason: words };
    return decision === "ask" ? { kind: "ask", reason: words } : null;
  };
  const answers = await Promise.all(
    hooks
      .filter(({ matcher }) => matches(matcher, tool))
      .map((hook) => answerOf(hook).catch((error): Objection => ({ kind: "ask", reason: messageOf(error) }))),
  );
  return answers.find((answer) => answer?.kind === "deny") ?? answers.find(Boolean) ?? null;
}
