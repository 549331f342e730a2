// Claude Code starts a hook that has `args`, and a plugin's language server, with no shell and so with no prefix.
// No setting reaches those, so its process is shown copies of the files that declare them, which name the sandbox.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isWithin, statOf } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import { withFilesReplaced } from "../../sandbox/confine.ts";
import { settingsIn } from "../acp/installation.ts";
import { fieldsOf, textOf } from "../acp/wire.ts";
import type { OpenOptions } from "../contract.ts";
import { assertMayRunOutside, declaresProgram, FRONT_MATTER, filesIn, namesProgram } from "../own-programs.ts";
import { folderOf, MANAGED_FOLDER, projectOf, settingsFilesOf, stateFileOf } from "./user-files.ts";

const WITH_FRONT_MATTER = ["skills/*/SKILL.md", "commands/**/*.md", "agents/**/*.md"];
const IN_PLUGIN = ["hooks/*.json", ".lsp.json", ".mcp.json", ".claude-plugin/plugin.json"];
const IN_CLAUDE_FOLDER = ["*settings*.json", ...WITH_FRONT_MATTER, ...IN_PLUGIN.map((name) => `skills/*/${name}`)];

/** A manifest may name further files and folders. */
function pluginFiles(root: string): string[] {
  const { hooks, lspServers, skills, commands, agents } = settingsIn(join(root, ".claude-plugin/plugin.json"), JSON);
  const named = [hooks, lspServers, skills, commands, agents]
    .flat()
    .flatMap((path) => (textOf(path) ? join(root, textOf(path)) : []));
  return [
    ...filesIn(root, [...IN_PLUGIN, ...WITH_FRONT_MATTER]),
    ...named.flatMap((path) => (statOf(path)?.isDirectory() ? filesIn(path, ["**/*.md"]) : path)),
  ];
}

/** Each file that can declare a program. Of a marketplace's, only the entries of the `plugins` that are on count. */
function declaringFiles(env: Env, options: OpenOptions): { path: string; plugins?: string[] }[] {
  const home = folderOf(env);
  const switches = Object.assign({}, ...settingsFilesOf(env, options).map(({ settings }) => settings.enabledPlugins));
  const installed = Object.entries(fieldsOf(settingsIn(join(home, "plugins/installed_plugins.json"), JSON).plugins));
  const enabled = installed.filter(([id]) => switches[id] !== false);
  const roots = enabled.flatMap(([, copies]) => [copies].flat().map((copy) => textOf(fieldsOf(copy).installPath)));
  const markets = Object.entries(settingsIn(join(home, "plugins/known_marketplaces.json"), JSON)).flatMap(
    ([name, market]) => {
      const folder = textOf(fieldsOf(market).installLocation);
      const path = join(folder, ".claude-plugin/marketplace.json");
      const plugins = enabled.flatMap(([id]) => (id.endsWith(`@${name}`) ? id.slice(0, -name.length - 1) : []));
      // A plugin of a marketplace on this disk may be loaded where it lies.
      for (const entry of [settingsIn(path, JSON).plugins].flat().map(fieldsOf))
        if (plugins.includes(textOf(entry.name)) && textOf(entry.source))
          roots.push(join(folder, textOf(entry.source)));
      return { path, plugins };
    },
  );
  const folders = [home, join(env.CODIVA_ROOT ?? options.reach.worktree, ".claude")];
  const paths = [
    ...folders.flatMap((folder) => filesIn(folder, IN_CLAUDE_FOLDER)),
    ...filesIn(MANAGED_FOLDER, ["managed-settings.json", "managed-settings.d/*.json"]),
    ...roots.filter(Boolean).flatMap(pluginFiles),
  ];
  const real = new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)));
  return [...[...real].map((path) => ({ path })), ...markets.filter(({ path }) => existsSync(path))];
}

function throughLauncher(value: unknown, launcher: string): unknown {
  if (Array.isArray(value)) return value.map((item) => throughLauncher(item, launcher));
  if (typeof value !== "object" || !value) return value;
  const { type, command, args, extensionToLanguage } = fieldsOf(value);
  if (textOf(command) && ((type === "command" && Array.isArray(args)) || extensionToLanguage))
    return { ...value, command: launcher, args: [command, ...[args ?? []].flat()] };
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, throughLauncher(inner, launcher)]));
}

/** Null if the file declares no such program. */
function rewritten({ path, plugins }: { path: string; plugins?: string[] }, launcher: string): string | null {
  const text = readFileSync(path, "utf8");
  const isMarkdown = path.endsWith(".md");
  const source = isMarkdown ? (FRONT_MATTER.exec(text)?.[1] ?? "") : text;
  if (!/\bargs\b|extensionToLanguage/.test(source)) return null;
  const parse = (): unknown => (isMarkdown ? Bun.YAML : Bun.JSONC).parse(source);
  const before = settingsIn(path, { parse });
  const confine = (entry: unknown): unknown =>
    plugins?.includes(textOf(fieldsOf(entry).name)) ? throughLauncher(entry, launcher) : entry;
  const after = plugins
    ? { ...before, plugins: [before.plugins].flat().map(confine) }
    : throughLauncher(before, launcher);
  if (Bun.deepEquals(before, after)) return null;
  return isMarkdown
    ? text.replace(FRONT_MATTER, () => `---\n${Bun.YAML.stringify(after, null, 2)}\n---`)
    : JSON.stringify(after);
}

/**
 * The words to put before Claude Code, so that those programs start through `launcher`. The copies go into `folder`.
 * Refuses where files cannot be replaced, unless the user has agreed to go without a sandbox.
 */
export function confiningDirectPrograms(env: Env, options: OpenOptions, launcher: string, folder: string): string[] {
  const copies = declaringFiles(env, options).flatMap((file, at): [string, string][] => {
    const text = rewritten(file, launcher);
    if (text === null) return [];
    const copy = join(folder, `${at}-${basename(file.path)}`);
    writeFileSync(copy, text, { mode: 0o600 });
    return [[file.path, copy]];
  });
  if (copies.length === 0) return [];
  const words = withFilesReplaced(copies, env);
  if (!words)
    assertMayRunOutside(
      "Claude",
      options.reach,
      copies.map(([path]) => path),
    );
  return words ?? [];
}

/** The files that declare a program for Claude Code to start, with a shell or without. */
export function filesWithPrograms(env: Env, options: OpenOptions): string[] {
  const files = declaringFiles(env, options).flatMap(({ path, plugins }) => (plugins ? [] : path));
  const loadsUsers = options.settings.claudeSettingSources.includes("user");
  const loaded = loadsUsers ? [...files, stateFileOf(env)] : files.filter((file) => !isWithin(folderOf(env), file));
  const hasCheckoutServers = namesProgram(projectOf(env, options).mcpServers);
  return [...loaded.filter(declaresProgram), ...(hasCheckoutServers ? [stateFileOf(env)] : [])];
}
