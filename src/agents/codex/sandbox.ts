import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin, namesIn, statOf } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import { findProgram } from "../../platform/process.ts";
import { quoted } from "../../platform/shell.ts";
import { accessAt, expandHome, type PathRule, type Reach, rulesOf, widened } from "../../sandbox/reach.ts";
import { codexHome } from "../../sandbox/secrets.ts";
import { settingsIn } from "../acp/installation.ts";
import type { Confinement } from "../confinement.ts";
import type { OpenOptions } from "../contract.ts";
import type { RpcPeer } from "../rpc.ts";
import type { CommandExecResponse, ThreadStartParams } from "./protocol.ts";

const PROFILE = "codiva";
const ACCESS = { write: "write", read: "read", none: "deny" } as const;
/** In Codex's folder: its helper programs, the user's shell as it was after a login, and what its tools make for the model. */
const NEEDED_BY_COMMANDS = ["tmp", "shell_snapshots", "skills", "memories", "generated_images"];

interface UserProfile {
  extends?: string | null;
  filesystem?: Record<string, unknown> | null;
  network?: { enabled?: boolean | null; domains?: Record<string, string> | null } | null;
}

/** What one layer of Codex's configuration says about its sandbox and its servers. */
export interface Layer {
  sandbox_mode?: string | null;
  sandbox_workspace_write?: { network_access?: boolean | null; writable_roots?: string[] | null } | null;
  default_permissions?: string | null;
  permissions?: Record<string, UserProfile | undefined> | null;
  mcp_servers?: Record<string, { command?: string; args?: string[]; enabled?: boolean }> | null;
  plugins?: Record<string, { mcp_servers?: Record<string, object> } | undefined> | null;
  notify?: string[] | null;
}

/** The worktree's own layers, the weakest first. Codex lists them only once a thread has trusted the worktree. */
export function projectLayers({ cwd, reach }: OpenOptions): Layer[] {
  const names = relative(reach.worktree, cwd).split("/").filter(Boolean);
  const folders = [reach.worktree, ...names.map((_, at) => join(reach.worktree, ...names.slice(0, at + 1)))];
  return folders.map((folder) => settingsIn(join(folder, ".codex/config.toml"), Bun.TOML));
}

/** Codex brings its own bubblewrap, which a container or a hardened kernel may still refuse. */
export async function sandboxWorks(server: RpcPeer): Promise<boolean> {
  const trial = {
    command: ["/bin/sh", "-c", ":"],
    cwd: "/",
    sandboxPolicy: { type: "readOnly", networkAccess: false },
  };
  const outcome = await server.request<CommandExecResponse>("command/exec", trial).catch(() => null);
  return outcome?.exitCode === 0;
}

/** The names of the user's chosen profile and of those that it extends, the weakest first. */
function chainOf(layers: Layer[], name: string | null | undefined, seen: string[] = []): string[] {
  if (!name || seen.includes(name)) return seen;
  return chainOf(layers, layers.map(({ permissions }) => permissions?.[name]?.extends).findLast(Boolean), [
    name,
    ...seen,
  ]);
}

/** A profile's paths and patterns with their access. An entry may be a table of paths below it. */
function entriesOf({ filesystem }: UserProfile, { reach, env }: OpenOptions): [string, string][] {
  return Object.entries(filesystem ?? {}).flatMap(([key, value]) => {
    const base = /^:(project|workspace)_roots$/.test(key) ? reach.worktree : expandHome(key, env);
    const below = typeof value === "string" ? { ".": value } : (value ?? {});
    return Object.entries(below).map(([path, access]): [string, string] => [join(base, path), String(access)]);
  });
}

/** The user's own limits, merged into codiva's. Where both speak of one path, the stricter wins. */
function merged(options: OpenOptions, confinement: Confinement, layers: Layer[]): { reach: Reach; more: string[][] } {
  const { settings } = options;
  const names = chainOf(layers, layers.map((layer) => layer.default_permissions).findLast(Boolean));
  const profiles = names.flatMap((name) => layers.flatMap(({ permissions }) => permissions?.[name] ?? []));
  const entries = [...new Map(profiles.flatMap((profile) => entriesOf(profile, options)))];
  const having = (access: RegExp): string[] =>
    entries.filter(([path, value]) => path.startsWith("/") && access.test(value)).map(([path]) => path);
  const { worktree, gitDir } = options.reach;
  const isReadOnly =
    (settings.codexSandbox ?? layers.map((layer) => layer.sandbox_mode).findLast(Boolean)) === "read-only" ||
    (names[0] === ":read-only" && !having(/write/).includes(worktree));
  const isOffline =
    layers.map((layer) => layer.sandbox_workspace_write?.network_access).findLast((on) => typeof on === "boolean") ===
      false ||
    // Only Codex's own proxy can tell one host from another.
    profiles.some(({ network }) => network?.enabled === false || Object.keys(network?.domains ?? {}).length > 0);
  const reach = confinement.with({
    writable: [...having(/write/), ...layers.flatMap((layer) => layer.sandbox_workspace_write?.writable_roots ?? [])],
    protected: [...having(/read/), ...(isReadOnly ? [worktree, gitDir] : [])],
    hidden: having(/deny|none/),
  });
  const readsLittle = entries.some(([path]) => path === ":minimal") && !entries.some(([path]) => path === ":root");
  return {
    reach: { ...reach, network: (settings.codexNetworkAccess ?? reach.network) && !isOffline },
    more: [
      [readsLittle ? ":minimal" : ":root", "read"],
      ...having(/deny|none/)
        .filter((path) => /[*?]/.test(path))
        .map((path) => [path, "deny"]),
    ],
  };
}

/**
 * The paths that Codex cannot open inside a denied folder. On Linux those are the readable ones. On macOS they are all,
 * since a denial there also hides the folder itself, and git and node look at each folder on their way to a file.
 */
const openingsOf = (rules: PathRule[]): PathRule[] =>
  rules.filter(
    ({ path, access }) =>
      (process.platform === "darwin" ? access !== "none" : access === "read") &&
      accessAt(rules, dirname(path)) === "none",
  );

/** Shell code for the bubblewrap that Codex ships beside its program, which is the one that starts the script. */
const BUNDLED_BUBBLEWRAP = '"$(dirname "$(readlink /proc/$PPID/exe)")/../codex-resources/bwrap"';

/**
 * A list of denials misses what is made later, such as the next session's files. On Linux, Codex starts the first
 * bubblewrap on PATH for each command, so this script stands in for that one, and hides those folders whole.
 */
function coveringScript(rules: PathRule[], program: string | null): string {
  const opened = openingsOf(rules);
  const folders = rules
    .filter(({ path, access }) => access === "none" && opened.some((rule) => isWithin(path, rule.path)))
    .filter(({ path }) => accessAt(rules, dirname(path)) !== "none");
  const early = rules.flatMap((rule) => {
    if (folders.includes(rule)) return ["--perms", "0700", "--tmpfs", rule.path];
    if (!opened.includes(rule)) return [];
    return rule.link ? ["--symlink", rule.link, rule.path] : ["--ro-bind-try", rule.path, rule.path];
  });
  const late = folders.flatMap(({ path }) => ["--remount-ro", path]);
  // Codex mounts its root before /dev, and all that it opens or closes after it.
  return `_codiva=
for _codiva_word; do
  shift
  case $_codiva:$_codiva_word in
    :--dev) _codiva=early; set -- "$@" ${early.map(quoted).join(" ")} ;;
    early:--) _codiva=late; set -- "$@" ${late.map(quoted).join(" ")} ;;
  esac
  set -- "$@" "$_codiva_word"
done
exec ${program ? quoted(program) : BUNDLED_BUBBLEWRAP} "$@"`;
}

/** In a folder that has such an opening, all else is denied instead. */
function spelledOut(rules: PathRule[]): PathRule[] {
  const opened = openingsOf(rules);
  const deny = (path: string): PathRule[] => {
    if (!opened.some((rule) => isWithin(path, rule.path))) return [{ path, access: "none" }];
    const inside = namesIn(path).map((name) => join(path, name));
    // Codex refuses a link, and what one leads to is judged by itself.
    return inside
      .filter((one) => !rules.some((rule) => rule.path === one) && !statOf(one)?.isSymbolicLink())
      .flatMap(deny);
  };
  const all = rules
    .flatMap((rule) => (rule.access === "none" ? deny(rule.path) : rule.link ? [] : rule))
    .sort((a, b) => a.path.length - b.path.length);
  // Codex also fails on a denial inside another.
  return all.filter(({ path, access }) => access !== "none" || accessAt(all, dirname(path)) !== "none");
}

/** Codex reads a path with one of `[]*?` as a pattern, unless it heads a table of paths below it. */
function literally(rules: PathRule[]): Record<string, string | Record<string, string>> {
  const entries: Record<string, string | Record<string, string>> = {};
  for (const { path, access } of rules) {
    const [, head, below] = /^(.*[[\]*?][^/]*)\/?(.*)$/s.exec(path) ?? [];
    if (!head) entries[path] = ACCESS[access];
    else if (below) entries[head] = { ...(entries[head] as object), [below]: ACCESS[access] };
    else if (access === "none") entries[path.replace(/[[\]*?]/g, "[$&]")] = "deny";
    // No table can name such a folder itself. Where its rule matters, it is left for Codex to refuse.
    else if (access !== accessAt(rules, dirname(path))) entries[`${path}/**`] = ACCESS[access];
  }
  return entries;
}

/**
 * In each writable folder Codex guards these names, with a placeholder for one that is missing. Sessions share the caches,
 * where a command would fail if another session's removed the placeholder at that moment. A rule for the name prevents that.
 */
function withoutPlaceholders({ writable, gitDir }: Reach): PathRule[] {
  return writable
    .filter((folder) => folder !== gitDir && statOf(folder)?.isDirectory())
    .flatMap((folder) => [".git", ".agents", ".codex", ".aws"].map((name) => join(folder, name)))
    .filter((path) => !statOf(path))
    .map((path) => ({ path, access: "write" }));
}

/** Codex's own sandbox meets the same table as codiva's, given a profile. In one, the longest path wins. */
export function profileOf(
  options: OpenOptions,
  confinement: Confinement,
  layers: Layer[],
  env: Env,
): ThreadStartParams {
  const { reach, more } = merged(options, confinement, layers);
  confinement.network = reach.network;
  const own = NEEDED_BY_COMMANDS.map((name) => join(codexHome(env), name));
  for (const folder of own) mkdirSync(folder, { recursive: true });
  const rules = rulesOf(widened(reach, { protected: own }));
  const bubblewrap = findProgram("bwrap", { cwd: "/", env: options.env });
  if (process.platform === "linux") confinement.addProgram("bwrap", coveringScript(rules, bubblewrap));
  const unguarded = withoutPlaceholders(options.reach).filter(({ path }) => accessAt(rules, path) === "write");
  const filesystem = { ...Object.fromEntries(more), ...literally([...spelledOut(rules), ...unguarded]) };
  const profile = { filesystem, network: { enabled: reach.network } };
  return { permissions: PROFILE, config: { default_permissions: PROFILE, [`permissions.${PROFILE}`]: profile } };
}
