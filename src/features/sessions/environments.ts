import { refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { Emitter } from "../../platform/emitter.ts";
import type { Env } from "../../platform/paths.ts";
import type { Callers } from "./caller.ts";
import type { Sessions } from "./sessions.ts";

type Owner = Pick<Session, "id" | "repo">;

/** What a daemon hands its successor through a pipe. Released versions write this, so its shape is fixed. */
export type Handover = Record<"sessions" | "repositories", [string, Env][]>;

/** Codex gives an MCP server no more than these, so `codiva mcp` under it has none of the user's keys. */
const BARE_VARIABLE =
  /^(HOME|PATH|SHELL|USER|LOGNAME|LANG|LC_\w+|TERM|TMPDIR|TZ|(OLD)?PWD|SHLVL|_.*|(CODIVA|BUN)_\w+)$/;

const isBare = (env: Env): boolean => Object.keys(env).every((name) => BARE_VARIABLE.test(name));

/**
 * The environments that agents, and what follows their turns, run in. They hold keys, so they live in memory only,
 * and only as long as a live session can use them.
 */
export class Environments {
  /** `available`: a repository that had no environment has one now, so work that waited for it can go on. */
  readonly events = new Emitter<{ available: [repo: string, env: Env] }>();
  /** Set while the web app is on, since a device can start a task only in the environment that its repository has. */
  keepsRepositories = false;
  readonly #ofSession = new Map<string, Env>();
  readonly #ofRepository = new Map<string, Env>();

  constructor(private readonly uses: { sessions: Sessions; callers: Callers }) {
    uses.sessions.events.on("changed", (session, previous) => {
      if (isLive(session) || !previous || !isLive(previous)) return;
      this.#ofSession.delete(session.id);
      this.#dropIfUnused(session.repo);
    });
    // A command that was refused may have left an environment that no session came to use.
    uses.callers.events.on("left", () => {
      if (uses.callers.size > 0) return;
      for (const repo of this.#ofRepository.keys()) this.#dropIfUnused(repo);
      for (const id of this.#ofSession.keys()) if (!this.#isLive(id)) this.#ofSession.delete(id);
    });
  }

  /** That of the client that started or last resumed the session, else its repository's fallback. */
  find(session: Owner): Env | undefined {
    return this.#ofSession.get(session.id) ?? this.#ofRepository.get(session.repo);
  }

  of(session: Owner): Env {
    const env = this.find(session);
    if (!env) throw refusal("waitingForClient");
    return env;
  }

  ofRepository(repo: string): Env | undefined {
    return this.#ofRepository.get(repo);
  }

  /** Those that have an environment. */
  repositories(): string[] {
    return [...this.#ofRepository.keys()];
  }

  /** Makes this the session's own environment, and its repository's fallback. A bare one replaces no other. */
  adopt(session: Owner, env: Env): void {
    if (isBare(env) && this.find(session)) return;
    // A device borrows the session's own, which must not become the fallback through it.
    if (this.#ofSession.get(session.id) === env) return;
    this.#ofSession.set(session.id, env);
    this.offer(session.repo, env);
  }

  /** Makes this the fallback for the repository's sessions that have none of their own, as after a restart. */
  offer(repo: string, env: Env): void {
    const isFirst = !this.#ofRepository.has(repo);
    if (isFirst || !isBare(env)) this.#ofRepository.set(repo, env);
    if (isFirst) this.events.emit("available", repo, env);
  }

  handOver(): Handover {
    return { sessions: [...this.#ofSession], repositories: [...this.#ofRepository] };
  }

  inherit({ sessions, repositories }: Handover): void {
    for (const [id, env] of sessions) if (this.#isLive(id)) this.#ofSession.set(id, env);
    for (const [repo, env] of repositories) if (this.#isUsed(repo)) this.offer(repo, env);
  }

  #isLive(id: string): boolean {
    const session = this.uses.sessions.find(id);
    return session !== undefined && isLive(session);
  }

  #isUsed(repo: string): boolean {
    return this.keepsRepositories || this.uses.sessions.hasLiveIn(repo);
  }

  #dropIfUnused(repo: string): void {
    if (!this.#isUsed(repo)) this.#ofRepository.delete(repo);
  }
}
