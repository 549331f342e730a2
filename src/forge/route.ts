import { refusal } from "../i18n/errors.ts";
import { type GitPlace, git, gitOrNull, splitNul } from "../platform/git/runner.ts";
import { findProgram, run } from "../platform/process.ts";
import { type Head, isSameProject, ownerOf, type Project } from "./contract.ts";
import { forgeHost } from "./forges.ts";

export interface Remote {
  name: string;
  url: string;
  project: Project;
}

/** The way from a repository to its pull requests. */
export interface Route {
  /** Where branches are pushed. */
  push: Remote;
  /** The project that gets the pull requests. */
  target: Project;
  /** Where the base is fetched from: the target's remote if it has one. */
  upstream: Remote;
  origin: Remote;
  remotes: Remote[];
}

const SCHEME_URL = /^([a-z+]+):\/\/(?:[^/]*@)?([\w][\w.-]*)(?::\d+)?\/(.+)$/i;
const SCP_URL = /^(?:[^/@]*@)?([\w][\w.-]*):(?!\/\/)\/?(.+)$/;

/** People with two accounts give the forge another name in their ssh configuration. */
async function sshHostName(place: GitPlace, alias: string): Promise<string> {
  if (!findProgram("ssh", place)) return alias;
  const { stdout } = await run(["ssh", "-G", alias], { ...place, timeoutMs: 10_000 });
  return /^hostname (\S+)$/m.exec(stdout.toString())?.[1] ?? alias;
}

async function projectAt(place: GitPlace, url: string): Promise<Project | null> {
  const [, scheme = "ssh", name, rest] = SCHEME_URL.exec(url) ?? (SCP_URL.exec(url)?.toSpliced(1, 0, "ssh") || []);
  const path = rest?.replace(/(\.git)?\/*$/, "");
  if (!name || !path || !/^[\w.-]+\/[\w.-]+$/.test(path)) return null;
  let host = await forgeHost(name, place);
  const real = !host && scheme.includes("ssh") ? await sshHostName(place, name) : name;
  if (real !== name) host = await forgeHost(real, place);
  return host ? { host, path } : null;
}

/** The URL as it is written, or else as `insteadOf` rewrites it: either may be the one that names the forge. */
async function remoteOf(place: GitPlace, name: string, config: Map<string, string>): Promise<Remote | null> {
  const written = config.get(`remote.${name}.url`);
  if (!written) return null;
  let url = written;
  let project = await projectAt(place, url);
  if (!project && [...config.keys()].some((key) => key.startsWith("url."))) {
    url = await git(place, ["remote", "get-url", "--", name]);
    project = url === written ? null : await projectAt(place, url);
  }
  return project && { name, url, project };
}

/** A key's first value, which for a remote with several URLs is the one that git fetches from. */
async function readRemoteConfig(place: GitPlace): Promise<Map<string, string>> {
  const pattern = "^(remote\\..*\\.(url|pushurl|gh-resolved)|remote\\.pushdefault|url\\..*\\.insteadof)$";
  const found = await gitOrNull(place, ["config", "-z", "--get-regexp", pattern]);
  const config = new Map<string, string>();
  for (const item of splitNul(found ?? "")) {
    const [key = "", value = ""] = item.split("\n");
    if (!key.endsWith("url") || !config.has(key)) config.set(key, value);
  }
  return config;
}

/** As gh chooses: the default that the user set, else the remote `upstream`, else origin. */
function targetOf(origin: Remote, remotes: Remote[], config: Map<string, string>): Project {
  for (const { name, project } of remotes) {
    const chosen = config.get(`remote.${name}.gh-resolved`);
    if (chosen) return chosen === "base" ? project : { ...project, path: chosen.split("/").slice(-2).join("/") };
  }
  const upstream = remotes.find(({ name, project }) => name === "upstream" && project.host === origin.project.host);
  return (upstream ?? origin).project;
}

const remoteNames = (config: Map<string, string>): string[] =>
  [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);

/** With no origin, the remote that the user pushes to by default takes its place, or else their only one. */
function originName(config: Map<string, string>): string {
  const names = remoteNames(config);
  if (names.includes("origin")) return "origin";
  return config.get("remote.pushdefault") ?? ((names.length === 1 && names[0]) || "origin");
}

/** Null unless origin is on a forge that codiva knows. Asks nothing of the network. */
export async function findRoute(place: GitPlace): Promise<Route | null> {
  const config = await readRemoteConfig(place);
  const origin = await remoteOf(place, originName(config), config);
  if (!origin) return null;
  const names = remoteNames(config).filter((name) => name !== origin.name);
  const others = await Promise.all(names.map((name) => remoteOf(place, name, config)));
  const remotes = [origin, ...others.filter((remote) => remote !== null)];
  const target = targetOf(origin, remotes, config);
  const pushed = remotes.find(({ name }) => name === config.get("remote.pushdefault")) ?? origin;
  const url = config.get(`remote.${pushed.name}.pushurl`);
  const project = url && (await projectAt(place, url));
  const push = project ? { name: pushed.name, url, project } : pushed;
  return { push, target, upstream: remoteFor(remotes, target) ?? origin, origin, remotes };
}

export async function requireRoute(place: GitPlace): Promise<Route> {
  const route = await findRoute(place);
  if (route) return route;
  const config = await readRemoteConfig(place);
  const url = config.get(`remote.${originName(config)}.url`);
  // A URL may carry a token.
  throw url ? refusal("forgeUnknown", { url: url.replace(/\/\/[^/]*@/, "//") }) : refusal("forgeNoOrigin");
}

export const remoteFor = (remotes: Remote[], project: Project): Remote | undefined =>
  remotes.find((remote) => isSameProject(remote.project, project));

export function headOf({ push, target }: Route, branch: string): Head {
  return {
    project: target,
    forkOwner: isSameProject(push.project, target) ? null : ownerOf(push.project.path),
    branch,
  };
}

/** Another project on the same host, reached in the same way as this remote. */
export function siblingUrl({ url, project }: Remote, path: string): string {
  const at = url.lastIndexOf(project.path);
  return url.slice(0, at) + path + url.slice(at + project.path.length);
}
