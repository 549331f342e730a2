import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Place } from "../../../platform/process.ts";
import { filesIn, settingsOfFile } from "../../own-programs.ts";
import { linesOf } from "../../user-rules.ts";
import { settingsIn } from "../installation.ts";
import type { AskingRule } from "../profile.ts";
import { amountOf, fieldsOf, textOf } from "../wire.ts";
import { extensionFolders, geminiHome, geminiSettings, listOf, matches, toolOfCall } from "./gemini-settings.ts";

type Rule = Record<string, unknown>;

const SHELL = "run_shell_command";
const READ = "read_file";
const DELEGATE = "invoke_agent";
const READING_SUB_AGENTS = ["codebase_investigator", "cli_help"];
const ASKED = ["write_file", "replace", SHELL];
/** Gemini CLI would let these through. It is made to ask about one only for the sake of a hook. */
// biome-ignore format: one kind a line
export const PASSED = [
  READ, "glob", "grep_search", "list_directory", "google_web_search", "get_internal_docs",
  "read_mcp_resource", "list_mcp_resources", "write_todos", "update_topic",
];
/** It asks about these unless the user's policy allows them. */
const ALLOWABLE = ["web_fetch", "activate_skill"];

/** The ranks that Gemini CLI gives to these lists in its settings. */
const TOOL_LISTS = { allowed: 300, core: 250 };

function rulesAt(path: string): Rule[] {
  if (path.endsWith(".toml")) return listOf(settingsIn(path, Bun.TOML).rule).map(fieldsOf);
  const names = existsSync(path) ? readdirSync(path).filter((name) => name.endsWith(".toml")) : [];
  return names.flatMap((name) => rulesAt(join(path, name)));
}

/** Extensions' policies rank below all of the user's own, and cannot allow. */
const extensionRules = (place: Place): Rule[] =>
  extensionFolders(place)
    .flatMap((folder) => rulesAt(join(folder, "policies")))
    .filter(({ decision }) => decision !== "allow");

/** These may edit or run commands, and would wait for ever on the request, which never reaches an ACP client. */
function otherSubAgents(place: Place): string[] {
  const folders = [geminiHome(place), join(place.cwd, ".gemini"), ...extensionFolders(place)];
  const files = folders.flatMap((folder) => filesIn(folder, ["agents/*.md"]));
  return ["generalist", "browser_agent", ...files.flatMap((file) => textOf(settingsOfFile(file).name) || [])];
}

/** A list that names some commands denies all others. */
function narrowing(tools: unknown, priority: number): Rule[] {
  const commandPrefix = listOf(tools).flatMap(
    (tool) => /^(?:run_shell_command|ShellTool)\((.*)\)$/.exec(textOf(tool))?.[1] ?? [],
  );
  if (commandPrefix.length === 0 || listOf(tools).includes(SHELL)) return [];
  return [
    { toolName: SHELL, commandPrefix, decision: "allow", priority },
    { toolName: SHELL, decision: "deny", priority: priority - 10 },
  ];
}

function userRules(place: Place): Rule[] {
  const home = geminiHome(place);
  const settings = geminiSettings(place);
  const paths = (key: string): string[] =>
    settings
      .flatMap((file) => listOf(file[key]))
      .map((path) => resolve(place.cwd, textOf(path).replace(/^~(?=\/)/, place.env.HOME ?? "")));
  const own = paths("policyPaths");
  return [
    ...[...paths("adminPolicyPaths"), ...(own.length > 0 ? own : [join(home, "policies")])].flatMap(rulesAt),
    ...Object.entries(TOOL_LISTS).flatMap(([name, rank]) =>
      narrowing(settings.map(({ tools }) => fieldsOf(tools)[name]).findLast(Boolean), rank),
    ),
  ];
}

/**
 * Under ACP, Gemini CLI cannot ask about the start of a sub-agent, and judges it by that agent's name alone. So the
 * ones that a rule about `invoke_agent` may deny or ask about are denied by name.
 */
function barredSubAgents(rules: Rule[]): string[] {
  const against = rules.filter(({ toolName, decision }) => decision !== "allow" && listOf(toolName).includes(DELEGATE));
  const covers = (pattern: string, name: string): boolean =>
    !pattern.includes("agent_name") || matches(pattern, JSON.stringify({ agent_name: name }));
  return READING_SUB_AGENTS.filter((name) => against.some(({ argsPattern }) => covers(textOf(argsPattern), name)));
}

const watchesServers = (matchers: string[]): boolean =>
  matchers.some((matcher) => matches(matcher, "mcp_server_tool") || matcher.includes("mcp_"));

/** Gemini CLI never asks about a server with `trust`, so its calls would pass the hooks that look at servers. */
export function serversPastHooks(place: Place, matchers: string[]): string[] {
  if (!watchesServers(matchers)) return [];
  const servers = new Map(geminiSettings(place).flatMap(({ mcpServers }) => Object.entries(fieldsOf(mcpServers))));
  return [...servers].flatMap(([name, server]) => (fieldsOf(server).trust ? name : []));
}

/** The part of a rule that is about the tools that we make ask. `rank` orders rules across their tiers. */
function restated(rule: Rule, tier: number, asked: string[], withServers: boolean): { rule: Rule; rank: number }[] {
  const names = listOf(rule.toolName).map(textOf);
  const isGeneral = !rule.mcpName && !rule.toolAnnotations;
  const own = isGeneral ? asked.filter((name) => names.includes(name) || names.includes("*")) : [];
  const served = withServers ? names.filter((name) => rule.mcpName || /^(\*$|mcp_)/.test(name)) : [];
  const parts = [
    ...(own.length > 0 ? [{ toolName: own.length === 1 ? own[0] : own }] : []),
    ...served.map((toolName) => (toolName === "*" ? { toolName, mcpName: rule.mcpName ?? "*" } : { toolName })),
  ];
  const decision = rule.decision === "deny" ? "deny" : "ask_user";
  return parts.map((part) => ({ rule: { ...rule, ...part, decision }, rank: tier * 1000 + amountOf(rule.priority) }));
}

/**
 * codiva's rule outranks the user's, so their denials are repeated above it, and their exceptions to those ask.
 * Besides edits and commands, it covers the tools that `matchers`, which are those of the user's hooks, look at.
 */
export function policyFiles(place: Place, matchers: string[]): Record<string, string> {
  const isWatched = (tool: string): boolean => matchers.some((matcher) => matches(matcher, tool));
  const asked = [...ASKED, ...[...PASSED, ...ALLOWABLE].filter(isWatched)];
  const withServers = watchesServers(matchers);
  const passed = PASSED.filter(isWatched);
  const lists = [extensionRules(place), userRules(place)];
  const asksAboutShell = lists
    .flat()
    .some((rule) => rule.decision === "ask_user" && listOf(rule.toolName).includes(SHELL));
  // What can be put neither to a hook nor to a person is denied.
  const barred = isWatched(DELEGATE) ? [DELEGATE] : [...otherSubAgents(place), ...barredSubAgents(lists.flat())];
  const denials = [
    ...barred.map((toolName) => ({ toolName })),
    ...serversPastHooks(place, matchers).map((mcpName) => ({ toolName: "*", mcpName })),
  ].map((rule) => ({ ...rule, decision: "deny", priority: 999 }));
  const ours = [
    // A sub-agent runs the hooks by itself, and would wait for ever on a request. Of equal rules, the first decides.
    ...(passed.length > 0 ? READING_SUB_AGENTS : []).map((subagent) => ({
      toolName: passed,
      subagent,
      decision: "allow",
      priority: 0,
    })),
    // Gemini CLI lets through a command that it knows to only read, unless the rule looks at its arguments.
    ...(isWatched(SHELL) || asksAboutShell
      ? [{ toolName: SHELL, argsPattern: "command", decision: "ask_user", priority: 0 }]
      : []),
    { toolName: asked, decision: "ask_user", priority: 0 },
    ...(withServers ? [{ toolName: "*", mcpName: "*", decision: "ask_user", priority: 0 }] : []),
    ...(isWatched("write_todos") ? [] : [{ toolName: "write_todos", decision: "allow", priority: 0 }]),
  ];
  const rules = lists.flatMap((list, tier) => list.flatMap((rule) => restated(rule, tier, asked, withServers)));
  const lowest = Math.min(...rules.filter(({ rule }) => rule.decision === "deny").map(({ rank }) => rank));
  const needed = rules.filter(({ rank }) => rank >= lowest);
  const ranks = [...new Set(needed.map(({ rank }) => rank))].sort((a, b) => a - b);
  const kept = needed.map(({ rule, rank }) => ({ ...rule, priority: Math.min(ranks.indexOf(rank) + 1, 999) }));
  // One bad rule costs its whole file, so each has its own.
  const files = [ours, ...[...denials, ...kept].map((rule) => [rule])];
  return Object.fromEntries(files.map((rule, index) => [`${index}.toml`, Bun.TOML.stringify({ rule }) ?? ""]));
}

/** Gemini CLI's request does not say whether codiva's rule or one of the user's brought it about. */
export function geminiAsking(place: Place): AskingRule {
  const rules = [extensionRules(place), userRules(place)]
    .flatMap((list) => list.toSorted((a, b) => amountOf(a.priority) - amountOf(b.priority)))
    .filter(({ mcpName }) => !mcpName);
  const deciding = (tools: string[], args: { command?: string; file_path?: string }): Rule | undefined =>
    rules.findLast(
      ({ toolName, commandPrefix = "", commandRegex, argsPattern }) =>
        listOf(toolName).some((name) => name === "*" || tools.includes(textOf(name))) &&
        listOf(commandPrefix).some((prefix) => (args.command ?? "").startsWith(textOf(prefix))) &&
        matches(`^(?:${textOf(commandRegex)})`, args.command ?? "") &&
        matches(argsPattern, JSON.stringify(args)),
    );
  return ({ command, paths = [] }, { id, category, locations }) => {
    const tool = toolOfCall(id);
    const found = [
      ...(command ? linesOf(command) : []).map((line) => deciding([SHELL], { command: line })),
      ...paths.map((path) => deciding(["write_file", "replace"], { file_path: path })),
      category === "read" ? deciding([READ], { file_path: locations[0] }) : undefined,
      // The arguments of these are not known, so every rule that names one counts.
      ...(tool !== READ && PASSED.includes(tool) ? rules : []).filter(({ toolName }) =>
        listOf(toolName).some((name) => name === tool || name === "*"),
      ),
      category === "fetch" ? deciding(["web_fetch"], {}) : undefined,
    ].find((rule) => rule?.decision === "ask_user");
    return found && JSON.stringify(found);
  };
}
