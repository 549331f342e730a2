// Hooks, servers and plugins that an agent starts by itself. Any of them may run a file that the agent wrote.
import { existsSync } from "node:fs";
import { basename, extname } from "node:path";
import { refusal } from "../i18n/errors.ts";
import type { Reach } from "../sandbox/reach.ts";
import { settingsIn } from "./acp/installation.ts";

export const FRONT_MATTER = /^\s*---[^\n]*\n([\s\S]*?)\n---/;

const FORMATS: Record<string, { parse(text: string): unknown }> = {
  ".toml": Bun.TOML,
  ".md": { parse: (text) => Bun.YAML.parse(FRONT_MATTER.exec(text)?.[1] ?? "") },
};

/** The keys under which the vendors' settings list such programs. */
const SECTIONS = /^(hooks|(mcp|lsp)(_?servers)?|formatter)$/i;

export const filesIn = (cwd: string, patterns: string[]): string[] =>
  (existsSync(cwd) ? patterns : []).flatMap((pattern) => [
    ...new Bun.Glob(pattern).scanSync({ cwd, dot: true, absolute: true, followSymlinks: true }),
  ]);

/** Of a Markdown file, its front matter. */
export const settingsOfFile = (file: string): Record<string, unknown> =>
  settingsIn(file, FORMATS[extname(file)] ?? Bun.JSONC);

/** Whether a command that is switched on stands anywhere in the value. A server at an address has none. */
export function namesProgram(value: unknown): boolean {
  if (typeof value !== "object" || !value) return false;
  const { command, enabled, disabled } = value as Record<string, unknown>;
  return enabled !== false && disabled !== true && (!!command || Object.values(value).some(namesProgram));
}

export function declaresProgram(file: string): boolean {
  if (/\.[jt]s$/.test(file)) return true;
  const settings = settingsOfFile(file);
  const isAllServers = /^\.?(mcp|lsp)\.json$/.test(basename(file));
  // opencode names its plugins in a list, and `true` switches on the formatters and language servers that it knows.
  const hasPlugins = Array.isArray(settings.plugin) && settings.plugin.length > 0;
  const sections = Object.entries(settings).filter(([key]) => isAllServers || SECTIONS.test(key));
  return hasPlugins || sections.some(([, value]) => value === true || namesProgram(value));
}

/** Refuses if these files would have the agent start a program outside the sandbox, and the user has not agreed to that. */
export function assertMayRunOutside(agent: string, { withoutSandbox }: Reach, files: string[]): void {
  if (files.length > 0 && withoutSandbox === "ask")
    throw refusal("hookCannotBeConfined", { agent, source: [...new Set(files)].join(", ") });
}
