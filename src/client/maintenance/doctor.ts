import { notice, noticeOf } from "../../i18n/errors.ts";
import type { AgentInfo } from "../../model/agent-info.ts";
import type { Notice } from "../../model/notice.ts";
import { OLDEST_GIT } from "../../platform/git/version.ts";
import type { Link } from "../../protocol/contract.ts";
import type { Health } from "../../protocol/daemon.ts";
import type { PoolCheck } from "../../protocol/pools.ts";

const OLDEST_GH = "2.23";
const LOW_DISK_BYTES = 2 * 2 ** 30;

export interface Finding {
  subject: string;
  /** `note` is something absent that the user may never need. */
  state: "ok" | "note" | "warning" | "fault";
  /** What was found and, unless all is well, the cure. */
  notice: Notice;
}

const found = (subject: string, state: Finding["state"], wording: Notice): Finding => ({
  subject,
  state,
  notice: wording,
});
const isAtLeast = (version: string, oldest: string): boolean => Bun.semver.satisfies(version, `>=${oldest}`);

function gitFinding(version: string | null): Finding {
  if (!version || !isAtLeast(version, OLDEST_GIT))
    return found("git", "fault", notice("doctorGitUnusable", { version: version ?? "", needs: OLDEST_GIT }));
  return found("git", "ok", notice("doctorVersion", { version }));
}

function ghFinding({ version, signedIn }: Health["gh"]): Finding {
  if (!version) return found("gh", "note", notice("doctorGhMissing"));
  if (!isAtLeast(version, OLDEST_GH))
    return found("gh", "warning", notice("doctorGhOld", { version, needs: OLDEST_GH }));
  return signedIn
    ? found("gh", "ok", notice("doctorVersion", { version }))
    : found("gh", "warning", notice("doctorSignedOut", { version, command: "gh auth login" }));
}

function agentFinding({ id, state, version: known, testedVersions: tested, installCommand }: AgentInfo): Finding {
  const version = known ?? "";
  if (state === "missing") return found(id, "note", notice("doctorAgentMissing", { command: installCommand ?? "" }));
  if (state !== "ready")
    return found(id, "warning", notice("doctorSignedOut", { version, command: `codiva login ${id}` }));
  if (!tested || !known) return found(id, "ok", notice("doctorVersion", { version }));
  return Bun.semver.satisfies(version, tested)
    ? found(id, "ok", notice("doctorAgentTested", { version, tested }))
    : found(id, "warning", notice("doctorAgentUntested", { version, tested }));
}

function storageFindings({ database, worktrees, configuration }: Health): Finding[] {
  const { root, freeBytes, stray } = worktrees;
  const gigabytes = Math.round((freeBytes / 2 ** 30) * 10) / 10;
  const { schema, bytes, backupAt } = database;
  return [
    configuration.problem
      ? found("config", "fault", configuration.problem)
      : found("config", "ok", notice("doctorConfigGood")),
    ...configuration.warnings.map((warning) => found("config", "warning", warning)),
    database.sound
      ? found(
          "database",
          "ok",
          notice("doctorDatabaseSound", { schema, megabytes: Math.ceil(bytes / 2 ** 20), backupAt }),
        )
      : found("database", "fault", notice("databaseDamaged")),
    ...(database.replaced ? [found("database", "warning", database.replaced)] : []),
    freeBytes < LOW_DISK_BYTES
      ? found("disk", "warning", notice("doctorDiskLow", { root, gigabytes }))
      : found("disk", "ok", notice("doctorDiskFree", { root, gigabytes })),
    ...stray.map((path) => found("worktree", "warning", notice("doctorStrayWorktree", { path }))),
  ];
}

function poolFindings(pool: string, { problem, pod }: PoolCheck, here: string): Finding[] {
  if (problem?.code === "poolFull") return [found(pool, "note", notice("doctorPoolBusy"))];
  if (problem || !pod) return problem ? [found(pool, "fault", problem)] : [];
  const git = { ...gitFinding(pod.git), subject: `${pool} git` };
  const troubles = [
    pod.codiva !== here && found(pool, "fault", notice("doctorPoolVersion", { there: pod.codiva ?? "?", here })),
    git.state !== "ok" && git,
    pod.ready.length === 0 && found(pool, "fault", notice("doctorPoolNoAgent")),
    pod.signedOut.length > 0 && found(pool, "warning", notice("doctorPoolSignedOut", { agents: pod.signedOut })),
  ].filter((finding) => finding !== false);
  const works = troubles.every(({ state }) => state !== "fault");
  return works ? [found(pool, "ok", notice("doctorPoolWorks", { agents: pod.ready })), ...troubles] : troubles;
}

const SANDBOX_FAULTS = {
  missing: "doctorNoSandbox",
  apparmor: "doctorSandboxAppArmor",
  refused: "doctorSandboxRefused",
} as const;

/** Checks the machine that the daemon runs on, which with `--host` is not this one. */
export async function diagnose(link: Pick<Link, "call">): Promise<Finding[]> {
  try {
    const status = await link.call("daemon.status", {});
    const agents = await link.call("agent.list", {});
    const health = await link.call("daemon.health", {});
    const { settings } = await link.call("settings.get", {});
    const pools = await Promise.all(
      Object.keys(settings.pools).map(async (pool) =>
        poolFindings(pool, await link.call("pool.check", { pool }), status.version),
      ),
    );
    return [
      gitFinding(health.git),
      ghFinding(health.gh),
      ...agents.map(agentFinding),
      ...(agents.some(({ state }) => state === "ready") ? [] : [found("agents", "fault", notice("doctorNoAgent"))]),
      health.sandbox
        ? found("sandbox", "warning", notice(SANDBOX_FAULTS[health.sandbox.cause], { message: health.sandbox.message }))
        : found("sandbox", "ok", notice("doctorSandboxWorks")),
      found("daemon", "ok", notice("doctorDaemon", { version: status.version, pid: status.pid })),
      ...(health.lacksKeychain ? [found("daemon", "warning", notice("doctorNoKeychain"))] : []),
      ...(health.sharedHome ? [found("disk", "warning", notice("doctorSharedHome", { home: health.sharedHome }))] : []),
      ...storageFindings(health),
      ...pools.flat(),
    ];
  } catch (error) {
    return [found("daemon", "fault", noticeOf(error))];
  }
}
