import type { Replacement } from "../platform/database/backup.ts";
import { background } from "../platform/faults.ts";
import type { Env } from "../platform/paths.ts";
import type { Features } from "./compose.ts";

/** Begins a step at once. If it fails, that is logged and the later steps still run. */
const attempt = (step: () => unknown): void => background(Promise.try(step));

/** All that a new daemon does about what the one before it left, from top to bottom. */
export class Recovery {
  readonly #repaired = new Set<string>();

  constructor(private readonly uses: Pick<Features, "recoverable" | "sessions" | "servers" | "replacements">) {}

  /** A backup knows nothing of what happened after it, so what it shows as under way or queued must not go on. */
  afterBackup(replacement: Replacement): void {
    const { sessions, replacements, recoverable } = this.uses;
    replacements.record(replacement);
    recoverable.workspaces.distrustBackup();
    recoverable.landing.distrustBackup();
    recoverable.pipeline.distrustBackup();
    for (const { id, status } of sessions.all()) if (status === "queued") sessions.dispatch(id, { type: "interrupt" });
  }

  /** Makes every status true. There is no client yet, and so no environment to run git in. */
  atStart(): void {
    const { workspaces, turns, verify, landing, pullRequests, pipeline } = this.uses.recoverable;
    attempt(() => workspaces.recover());
    // It must see which turns were running before they are marked as stopped.
    attempt(() => pipeline.recover());
    attempt(() => this.uses.recoverable.remote.recover());
    attempt(() => turns.recover());
    attempt(() => this.uses.servers.recover());
    attempt(() => this.uses.recoverable.run.recover());
    attempt(() => this.uses.recoverable.conversations.recover());
    attempt(() => verify.recover());
    attempt(() => landing.recover());
    attempt(() => pullRequests.recover());
  }

  /** Converts what an earlier release left in git. Calls and inherited environments wait for it, if there is any. */
  beforeAnyWork(env: Env): Promise<void> | undefined {
    return this.uses.recoverable.workspaces.migrate(env);
  }

  /**
   * Finishes or takes back the git work that was cut short, once any client asks about the repository. Each step queues
   * its operations at once, so they come before whatever that client asked for. No agent or script starts here.
   */
  atFirstCall(repo: string, env: Env): void {
    if (this.#repaired.has(repo)) return;
    this.#repaired.add(repo);
    const { workspaces, turns, landing } = this.uses.recoverable;
    attempt(() => workspaces.repair(repo, env));
    attempt(() => turns.repair(repo, env));
    attempt(() => landing.repair(repo, env));
  }

  /** Lets the work go on that waited for a client's environment. */
  atFirstEnvironment(repo: string, env: Env): void {
    this.atFirstCall(repo, env);
    const { turns, verify, landing, pullRequests, pipeline } = this.uses.recoverable;
    attempt(() => this.uses.recoverable.remote.resume(repo));
    attempt(() => turns.resume(repo));
    attempt(() => verify.resume(repo));
    attempt(() => landing.resume(repo));
    attempt(() => pullRequests.resume(repo));
    attempt(() => pipeline.resume(repo));
    attempt(() => this.uses.recoverable.plans.resume(repo));
  }
}
