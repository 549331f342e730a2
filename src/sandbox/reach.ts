import { existsSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Settings, WithoutSandbox } from "../model/settings.ts";
import { isWithin, namesIn, physicalPath, statOf } from "../platform/files.ts";
import type { Env } from "../platform/paths.ts";
import { findProgram } from "../platform/process.ts";
import { agentData, secretPaths } from "./secrets.ts";

/** Absolute paths. Where one lies inside another, the deeper one decides, and of two equal ones the stricter. */
export interface Limits {
  /** Writable besides the worktree. */
  writable: string[];
  /** Readable but not writable, also inside a writable or a hidden folder. */
  protected: string[];
  /** Neither readable nor writable. */
  hidden: string[];
}

/** What a confined process may read and write, and whether it may use the network. Every sandbox is built from this. */
export interface Reach extends Limits {
  worktree: string;
  gitDir: string;
  /** The user's git directory. While it is hidden, the refs that `gitDir` has inherited stand in for its own. */
  userGitDir?: string;
  /** Files that are to be readable, though they may not be there yet. */
  awaited?: string[];
  /** Writable folders, by the real paths at which they show. Linux only. */
  standIns?: Record<string, string>;
  network: boolean;
  /** Variables with credentials that the user lets in. */
  keptVariables: string[];
  withoutSandbox: WithoutSandbox;
}

export interface ReachRequest {
  worktree: string;
  /** The worktree's own repository. */
  gitDir: string;
  /** For a command that has no need to commit, such as `verify`. */
  readOnlyGit?: boolean;
  /** The user's checkout and objects, and the session's own files in the codiva home. */
  readable: string[];
  /** The codiva home, the folder of worktrees and the user's git directory. */
  hidden: string[];
  userGitDir?: string;
  env: Env;
  settings: Pick<
    Settings,
    "networkAccess" | "sandboxRead" | "sandboxWrite" | "sandboxEnv" | "withoutSandbox" | "agents"
  >;
}

/** Download caches by the program that fills them. None of them is on PATH or holds configuration. */
function cachesOf(env: Env, home: string): Record<string, string[]> {
  const isMac = process.platform === "darwin";
  const xdg = env.XDG_CACHE_HOME || join(home, ".cache");
  const cache = isMac ? join(home, "Library", "Caches") : xdg;
  const data = isMac ? join(home, "Library") : env.XDG_DATA_HOME || join(home, ".local", "share");
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const gradle = env.GRADLE_USER_HOME || join(home, ".gradle");
  const go = join(env.GOPATH?.split(":")[0] || join(home, "go"), "pkg");
  return {
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || join(home, ".npm")],
    pnpm: [join(env.PNPM_HOME || join(data, "pnpm"), "store"), join(cache, "pnpm")],
    yarn: [env.YARN_CACHE_FOLDER || join(cache, isMac ? "Yarn" : "yarn"), join(home, ".yarn", "berry")],
    bun: [env.BUN_INSTALL_CACHE_DIR || join(home, ".bun", "install", "cache")],
    deno: [env.DENO_DIR || join(cache, "deno")],
    pip3: [env.PIP_CACHE_DIR || join(cache, "pip")],
    uv: [env.UV_CACHE_DIR || join(xdg, "uv")],
    poetry: [env.POETRY_CACHE_DIR || join(cache, "pypoetry")],
    "pre-commit": [env.PRE_COMMIT_HOME || join(xdg, "pre-commit")],
    cargo: [join(cargo, "registry"), join(cargo, "git")],
    go: [env.GOMODCACHE || join(go, "mod"), join(go, "sumdb"), env.GOCACHE || join(cache, "go-build")],
    mvn: [join(home, ".m2", "repository")],
    gradle: [join(gradle, "caches"), join(gradle, "wrapper")],
    composer: [env.COMPOSER_CACHE_DIR || join(cache, "composer")],
    dotnet: [env.NUGET_PACKAGES || join(home, ".nuget", "packages")],
  };
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // A cache that cannot be made is left out of the reach.
  }
}

/** A sandbox can open only a folder that exists, so the caches of installed programs are made here. */
function packageCaches(env: Env): string[] {
  if (!env.HOME) return [];
  return Object.entries(cachesOf(env, env.HOME)).flatMap(([program, all]) => {
    const folders = all.filter(isAbsolute);
    if (findProgram(program, { cwd: "/", env })) for (const folder of folders) makeFolder(folder);
    return folders;
  });
}

/** The parts of a repository that decide what git runs and where it writes, when codiva or the user runs it unconfined. */
const CONTROL_FILES = ["config", "inherited", "hooks", "commondir", "objects/info/alternates"];

/** The real paths of those that exist. */
export const existing = (paths: string[]): string[] => [
  ...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path))),
];

const isLink = (path: string): boolean => !!statOf(path)?.isSymbolicLink();

export const expandHome = (path: string, { HOME = "/" }: Env): string => path.replace(/^~(?=\/|$)/, () => HOME);

export function reachOf(request: ReachRequest): Reach {
  const { worktree, gitDir, userGitDir, readOnlyGit, readable, hidden, env, settings } = request;
  const closedInGit = readOnlyGit ? [gitDir] : CONTROL_FILES.map((name) => join(gitDir, name));
  const named = (paths: string[]): string[] => existing(paths.map((path) => expandHome(path, env)));
  const [toRead, toWrite] = [named(settings.sandboxRead), named(settings.sandboxWrite)];
  const opened = [...toRead, ...toWrite, ...existing([worktree, ...readable])];
  const agents = agentData(env, settings.agents);
  return {
    worktree,
    gitDir,
    userGitDir,
    writable: [...existing([gitDir, ...packageCaches(env)]), ...toWrite],
    protected: [
      ...existing([...readable, ...toRead, ...agents.open, join(worktree, ".git"), ...closedInGit]).filter(
        (path) => !toWrite.includes(path),
      ),
      ...[...readable, ...agents.open].filter(isLink),
    ],
    hidden: existing([...hidden, ...secretPaths(env), ...agents.hidden]).filter((path) => !opened.includes(path)),
    network: settings.networkAccess,
    keptVariables: settings.sandboxEnv,
    withoutSandbox: settings.withoutSandbox,
  };
}

export const widened = (reach: Reach, more: Partial<Limits>): Reach => ({
  ...reach,
  writable: [...reach.writable, ...(more.writable ?? [])],
  protected: [...reach.protected, ...(more.protected ?? [])],
  hidden: [...reach.hidden, ...(more.hidden ?? [])],
});

/** The same reach, in which nothing inside these folders is hidden. */
export function uncovered(reach: Reach, folders: string[]): Reach {
  const real = existing(folders);
  return { ...reach, hidden: reach.hidden.filter((path) => !real.some((folder) => isWithin(folder, path))) };
}

export interface PathRule {
  path: string;
  access: "write" | "read" | "none";
  /** Set if the path lies in a hidden folder, and is to show there as a symbolic link to this. */
  link?: string;
  /** The folder that shows at the path, if that is another. */
  source?: string;
}

/** All that a platform's sandbox is told. */
export interface Walls {
  rules: PathRule[];
  network: boolean;
  /** Whether Unix sockets work, apart from the hidden ones. */
  sockets: boolean;
}

/** The paths that exist, as a list in which a later rule overrides an earlier one. */
export function rulesOf(reach: Reach): PathRule[] {
  const rules = new Map<string, PathRule["access"]>();
  for (const path of existing([reach.worktree, ...reach.writable])) rules.set(path, "write");
  for (const path of existing(reach.protected)) rules.set(path, "read");
  for (const path of existing(reach.hidden)) rules.set(path, "none");
  for (const path of reach.awaited ?? []) rules.set(physicalPath("/", path), "read");
  const sorted = [
    ...[...rules].map(([path, access]): PathRule => ({ path, access })),
    ...Object.entries(reach.standIns ?? {}).map(([path, source]): PathRule => ({ path, access: "write", source })),
  ].sort((a, b) => a.path.length - b.path.length);
  return [...sorted, ...linksOf(reach).filter(({ path }) => accessAt(sorted, dirname(path)) === "none")];
}

/** The links that are to show in a hidden folder. */
function linksOf({ worktree, gitDir, userGitDir, protected: readable }: Reach): PathRule[] {
  // A project's dependency on `../sibling` resolves through a link beside the worktree, and skills are often linked.
  const beside = namesIn(dirname(worktree)).map((name) => join(dirname(worktree), name));
  const real = [...beside, ...readable].filter(isLink).map((path) => join(realpathSync(dirname(path)), basename(path)));
  const links = new Map(real.map((path) => [path, readlinkSync(path)]));
  // Only a mount can show a link where the disk has something else.
  for (const folder of existing(userGitDir && process.platform === "linux" ? [userGitDir] : []))
    for (const name of ["refs", "packed-refs"]) links.set(join(folder, name), join(gitDir, "inherited", name));
  return [...links].map(([path, link]) => ({ path, access: "read", link }));
}

/** What may be done at a path that has no links in it. */
export const accessAt = (rules: PathRule[], path: string): PathRule["access"] =>
  rules.findLast((rule) => !rule.link && isWithin(rule.path, path))?.access ?? "read";
