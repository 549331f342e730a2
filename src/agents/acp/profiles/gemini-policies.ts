import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Place } from "../../../platform/process.ts";
import { linesOf } from "../../user-rules.ts";
import { settingsIn } from "../installation.ts";
import type { AskingRule } from "../profile.ts";
import { amountOf, fieldsOf, textOf } from "../wire.ts";
import { extensionFolders, geminiHome, geminiSettings, listOf, matches } from "./gemini-settings.ts";

type Rule = Record<string, unknown>;

const SHELL = "run_shell_command";
export const READ = "read_file";
const ASKED = ["write_file", "replace", SHELL];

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

/** The part of a rule that is about the tools that we make ask. `rank` orders rules across their tiers. */
function restated(rule: Rule, tier: number, asked: string[]): { rule: Rule; rank: number }[] {
  const names = listOf(rule.toolName);
  const toolName = asked.filter((name) => names.includes(name) || names.includes("*"));
  if (toolName.length === 0 || rule.mcpName || rule.toolAnnotations) return [];
  const decision = rule.decision === "deny" ? "deny" : "ask_user";
  const rank = tier * 1000 + amountOf(rule.priority);
  return [{ rule: { ...rule, toolName: toolName.length === 1 ? toolName[0] : toolName, decision }, rank }];
}

/** codiva's rule outranks the user's, so their denials are repeated above it, and their exceptions to those ask. */
export function policyFiles(place: Place, asksToRead: boolean): Record<string, string> {
  const asked = asksToRead ? [...ASKED, READ] : ASKED;
  // Gemini CLI still lets through the commands that it knows to only read.
  const ours = [
    { toolName: asked, decision: "ask_user", priority: 0 },
    { toolName: "write_todos", decision: "allow", priority: 0 },
  ];
  const rules = [extensionRules(place), userRules(place)].flatMap((list, tier) =>
    list.flatMap((rule) => restated(rule, tier, asked)),
  );
  const lowest = Math.min(...rules.filter(({ rule }) => rule.decision === "deny").map(({ rank }) => rank));
  const needed = rules.filter(({ rank }) => rank >= lowest);
  const ranks = [...new Set(needed.map(({ rank }) => rank))].sort((a, b) => a - b);
  const kept = needed.map(({ rule, rank }) => ({ ...rule, priority: Math.min(ranks.indexOf(rank) + 1, 999) }));
  // One bad rule costs its whole file, so each has its own.
  const files = [ours, ...kept.map((rule) => [rule])];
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
  return ({ command, paths = [] }, { category, locations }) => {
    const found = [
      ...(command ? linesOf(command) : []).map((line) => deciding([SHELL], { command: line })),
      ...paths.map((path) => deciding(["write_file", "replace"], { file_path: path })),
      category === "read" ? deciding([READ], { file_path: locations[0] }) : undefined,
      category === "fetch" ? deciding(["web_fetch"], {}) : undefined,
    ].find((rule) => rule?.decision === "ask_user");
    return found && JSON.stringify(found);
  };
}
