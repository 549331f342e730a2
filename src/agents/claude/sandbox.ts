import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Settings } from "@anthropic-ai/claude-agent-sdk";
import { isWithin, physicalPath } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import { findProgram } from "../../platform/process.ts";
import { quoted } from "../../platform/shell.ts";
import { accessAt, expandHome, type PathRule, type Reach, rulesOf } from "../../sandbox/reach.ts";
import type { Confinement } from "../confinement.ts";
import type { OpenOptions } from "../contract.ts";
import { pathsMatching } from "../user-rules.ts";
import { confiningDirectPrograms } from "./direct-programs.ts";
import { folderOf, projectName, projectOf, type SettingsFile, settingsFilesOf } from "./user-files.ts";

const TICKET = "codiva-ticket-";

/** Claude Code's scripts are written for the shell that it has chosen, so the choice is made here for both. */
function shellOf(env: Env): string {
  const own = [env.CLAUDE_CODE_SHELL, env.SHELL].find((shell) => /bash|zsh/.test(basename(shell ?? "")));
  return findProgram(own ?? "bash", { cwd: "/", env }) ?? "/bin/sh";
}

type Filesystem = NonNullable<NonNullable<Settings["sandbox"]>["filesystem"]>;

/** The paths that one file of settings closes to commands. They hold only while the user has that sandbox on. */
function closedBy({ settings, root }: SettingsFile, env: Env, worktree: string): Pick<Reach, "hidden" | "protected"> {
  const { deny = [], ask = [], denyRead = [], denyWrite = [] }: Filesystem = settings.sandbox?.filesystem ?? {};
  const entries = [...deny, ...ask].map((entry) => (typeof entry === "string" ? { path: entry } : entry));
  const listed = (access?: "write"): string[] =>
    entries.filter((entry) => (entry as { access?: string }).access === access).flatMap(({ path }) => path);
  const files = settings.sandbox?.credentials?.files?.map(({ path }) => path) ?? [];
  const ruled = (tool: string): string[] =>
    (settings.permissions?.deny ?? []).flatMap((rule) => {
      const path = new RegExp(`^${tool}\\((.+)\\)$`).exec(rule)?.[1];
      // In a rule, two slashes start at the root, and one at the settings' own folder.
      return path ? [/^\/[^/]/.test(path) ? join(root, path) : resolve(worktree, expandHome(path, env))] : [];
    });
  const found = (paths: string[]): string[] =>
    paths.flatMap((path) => pathsMatching(resolve(root, expandHome(path, env))));
  return {
    hidden: found([...denyRead, ...listed(), ...files, ...ruled("Read")]),
    protected: found([...denyWrite, ...listed("write"), ...ruled("Edit")]),
  };
}

/** codiva's sandbox cannot tell one host from another, so a list of hosts turns the network off. */
function limitsHosts(all: Settings[]): boolean {
  const networks = all.map(({ sandbox }) => sandbox?.network ?? {});
  const isOpen = networks.some(({ allowedDomains }) => allowedDomains?.includes("*"));
  return !isOpen || networks.some(({ deniedDomains }) => deniedDomains?.length);
}

/**
 * Puts each of Claude Code's commands, hooks and MCP servers into codiva's sandbox, through its documented shell
 * prefix. Its own sandbox is off: that has a loopback of its own, and leaves placeholder files in the worktree.
 */
export class ClaudeSandbox {
  /** For Claude Code's process, and for its settings, which outrank the process's. */
  readonly variables: Record<string, string>;
  /** The words to put before Claude Code itself. */
  readonly start: string[];
  /** False if the user's settings let no command out. */
  readonly hasExit: boolean;
  /** Patterns of the commands that the user's settings run outside. */
  readonly excluded: string[];
  readonly #rules: PathRule[];

  constructor(
    readonly confinement: Confinement,
    options: OpenOptions,
    env: Env,
    conversationId: string,
  ) {
    const files = settingsFilesOf(env, options);
    const all = files.map(({ settings }) => settings);
    const isOn = all.findLast(({ sandbox }) => sandbox?.enabled !== undefined)?.sandbox?.enabled === true;
    const closed = isOn ? files.map((file) => closedBy(file, env, options.reach.worktree)) : [];
    confinement.network = options.reach.network && !(isOn && limitsHosts(all));
    this.hasExit = !all.some(({ sandbox }) => sandbox?.allowUnsandboxedCommands === false);
    this.excluded = all.flatMap(({ sandbox }) => sandbox?.excludedCommands ?? []);

    // A hook at a session's start writes variables for later commands there.
    const sessionVariables = join(folderOf(env), "session-env", conversationId);
    // Of all conversations, only this worktree's can be read, with the long outputs that are saved beside them.
    const projects = join(folderOf(env), "projects");
    const own = [join(projects, projectName(options.cwd.normalize())), projectOf(env, options).memory];
    for (const folder of [sessionVariables, ...own]) mkdirSync(folder, { recursive: true });
    const reach = confinement.with({
      writable: [sessionVariables],
      hidden: [projects, ...closed.flatMap(({ hidden }) => hidden)],
      protected: [...own, ...closed.flatMap((limits) => limits.protected)],
    });
    this.#rules = rulesOf(reach);
    const launcher = confinement.launcher(env, reach);
    this.start = confiningDirectPrograms(env, options, launcher, confinement.folder);

    const shell = shellOf(env);
    const ownPrefix = all.findLast((one) => one.env?.CLAUDE_CODE_SHELL_PREFIX)?.env ?? env;
    const run = `${ownPrefix.CLAUDE_CODE_SHELL_PREFIX || `${quoted(shell)} -c`} "$1"`;
    const prefix = join(confinement.folder, "shell");
    // A command's script names a file in the temporary folder. Anything else may be an MCP server.
    const script = `#!/bin/sh
case $1 in *${TICKET}*)
  ticket=\${1##*${TICKET}}
  /bin/rm ${quoted(confinement.folder)}/${TICKET}"\${ticket%%[!0-9a-f-]*}" 2>/dev/null && exec ${run}
esac
case $1 in *${quoted(confinement.temporary)}*) exec ${quoted(confinement.launcher(env, reach, { lasts: false }))} ${run} ;; esac
exec ${quoted(launcher)} ${run}
`;
    writeFileSync(prefix, script, { mode: 0o700 });
    this.variables = {
      CLAUDE_CODE_SHELL_PREFIX: prefix,
      CLAUDE_CODE_SHELL: shell,
      // Claude Code learns of a command's `cd` through a file there.
      CLAUDE_CODE_TMPDIR: confinement.temporary,
    };
  }

  /** The command, with a ticket on which the prefix runs it outside the sandbox, once. */
  letOut(command: string): string {
    const ticket = TICKET + crypto.randomUUID();
    writeFileSync(join(this.confinement.folder, ticket), "");
    return `${command}\n: ${ticket}`;
  }

  /** Claude Code's own tools run outside, so what they read is judged here. `below` counts all under a folder too. */
  hides(path: string, below: boolean): boolean {
    const real = physicalPath("/", path);
    const isBelow = (rule: PathRule): boolean => rule.access === "none" && isWithin(real, rule.path);
    return accessAt(this.#rules, real) === "none" || (below && this.#rules.some(isBelow));
  }
}
