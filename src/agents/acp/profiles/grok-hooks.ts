// Only a hook can make Grok ask where the user's own rules, or those written for Claude Code, would allow.
// A request names only the last hook that asked, and codiva's runs last. So codiva's keeps silent about what `auto`
// passes anyway, and the question of a user's hook shows.
import { rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Mode } from "../../../model/settings.ts";
import { quoted } from "../../../platform/shell.ts";
import { temporaryOf } from "../../confinement.ts";
import type { OpenOptions } from "../../contract.ts";
import { replaceFolder } from "../installation.ts";
import { grokHome } from "./grok-rules.ts";

export const isOurHook = (name: string): boolean => name.startsWith("plugin/codiva/");

const NO_SCHEDULES = JSON.stringify({ decision: "deny", reason: "Turns do not start on a schedule in this session." });

const PLAIN_READ = '"toolInput":\\{"command":"(ls|cat|pwd|head|tail|wc|grep|git status)( [A-Za-z0-9_ ./-]*)?"';
const OWN_PLAN = '"toolInput":\\{"file_path":"[^"]*/[.]grok/sessions/[^"/]*/[^"/]*/plan[.]md"';
const PATH = '"(file_path|target_file|target_directory|path)":"';
const CLIMBS = `${PATH}([^"]*/)?[.][.][/"]`;
const GUARDED = `${PATH}([^"]*/)?[.](git|codex|claude)[/"]`;

const anyOf = (texts: string[]): string =>
  `(${texts.map((text) => text.replace(/[$()*+.?[\\^{|]/g, "\\$&")).join("|")})`;

const pluginOf = ({ scratch }: OpenOptions): string => join(scratch, "grok-plugin");

/** What Grok's tools and commands may read of its home: this worktree's conversations, and what it ships or has installed. */
export function grokReadable(options: OpenOptions): string[] {
  const encoded = encodeURIComponent(options.cwd).replace(
    /[!'()*]/g,
    (one) => `%${one.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const names = [`sessions/${encoded}`, "docs", "bundled", "vendor", "skills", "plugins", "installed-plugins", "rules"];
  return names.map((name) => join(grokHome(options), name));
}

/** A turn that began in `auto` can be made to ask. */
export function noteMode(options: OpenOptions, mode: Mode): void {
  const flag = join(pluginOf(options), "confirm");
  if (mode === "confirm") writeFileSync(flag, "");
  else rmSync(flag, { force: true });
}

/** Returns the plugin's folder. */
export function writePlugin(options: OpenOptions, sandboxed: boolean): string {
  const [plugin, home] = [pluginOf(options), grokHome(options)];
  const has = (pattern: string): string => `has ${quoted(pattern)}`;
  const unattended = `[ ! -e ${quoted(join(plugin, "confirm"))} ]`;
  const inside = `${PATH}(${anyOf([options.reach.worktree, temporaryOf(options.scratch)])}/|[^/~"])`;
  const inHome = `${PATH}(${anyOf([home])}|[^"]*(~|[.][.])/${anyOf([basename(home)])})[/"]`;
  const script = `call=$(cat)
has() { printf %s "$call" | grep -Eq "$1"; }
case $1 in
  command) ${has(PLAIN_READ)} || { ${sandboxed} && ${unattended}; } ;;
  edit) ${has(OWN_PLAN)} || { ${unattended} && ${has(inside)} && ! ${has(`${CLIMBS}|${GUARDED}`)}; } ;;
  read) ! ${has(inHome)} || { ${has(`${PATH}${anyOf(grokReadable(options))}[/"]`)} && ! ${has(CLIMBS)}; } ;;
esac || echo '{"decision":"ask"}'
`;
  const asking = (matcher: string, kind: string): object => ({
    matcher,
    hooks: [{ type: "command", command: `sh ${quoted(join(plugin, "ask.sh"))} ${kind}`, timeout: 60 }],
  });
  const PreToolUse = [
    { matcher: "scheduler_create", hooks: [{ type: "command", command: `echo '${NO_SCHEDULES}'` }] },
    asking("Bash|run_terminal_command|monitor", "command"),
    asking("Edit|Write|search_replace|write|apply_patch", "edit"),
    asking("read_file|grep|list_dir", "read"),
  ];
  replaceFolder(plugin, {
    "plugin.json": JSON.stringify({ name: "codiva" }),
    "hooks/hooks.json": JSON.stringify({ hooks: { PreToolUse } }),
    "ask.sh": script,
  });
  noteMode(options, options.readOnly && !sandboxed ? "confirm" : options.mode);
  return plugin;
}
