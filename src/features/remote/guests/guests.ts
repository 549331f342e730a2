import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { refusal } from "../../../i18n/errors.ts";
import { isLive } from "../../../model/rest.ts";
import { createSession, type Session } from "../../../model/session.ts";
import { Records } from "../../../platform/database/records.ts";
import { background } from "../../../platform/faults.ts";
import { isWithin, physicalPath } from "../../../platform/files.ts";
import { toRaw } from "../../../platform/git/raw-path.ts";
import type { Env } from "../../../platform/paths.ts";
import type { ParamsOf, ResultOf } from "../../../protocol/contract.ts";
import { type Files, OwnerSettings, type Setting } from "../../../protocol/guests.ts";
import type { Discards } from "../../history/discards.ts";
import { agentCodeIn } from "../../permissions/self-running.ts";
import type { Trust } from "../../permissions/trust.ts";
import type { Core, Operation } from "../../sessions/index.ts";
import type { Turns } from "../../turns/index.ts";
import type { Verifier } from "../../verify/verifier.ts";
import type { Archive, Checkpoints, Preparation, Workspaces } from "../../workspaces/index.ts";
import type { Parents } from "../../workspaces/parents.ts";
import type { Scratch } from "../../workspaces/scratch.ts";
import { filesOf, isSameState, switchFiles } from "../files.ts";
import type { Caches } from "./caches.ts";

export interface GuestUses extends Core<"database" | "settings" | "sessions" | "environments" | "operations"> {
  caches: Caches;
  trust: Trust;
  workspaces: Workspaces;
  archive: Archive;
  checkpoints: Checkpoints;
  preparation: Preparation;
  parents: Parents;
  scratch: Scratch;
  turns: Turns;
  verifier: Verifier;
  discards: Discards;
}

const Imposed = z.object({ settings: OwnerSettings, isSandbox: z.boolean() });

/** The sessions that work here for an owner elsewhere. A guest is an ordinary session of a cache. */
export class Guests {
  /** By cache. */
  readonly #imposed: Records<z.infer<typeof Imposed>>;

  constructor(private readonly uses: GuestUses) {
    this.#imposed = new Records(uses.database, "owner-settings", Imposed);
    for (const { owner, value } of this.#imposed.all()) {
      // At the start, no owner can be counting on what a cache has.
      if (!uses.sessions.repositories().includes(owner) && uses.caches.expire(owner)) this.#imposed.delete(owner);
      else this.#impose(owner, value);
    }
  }

  find(key: string): Session | undefined {
    const session = this.uses.sessions.find(key);
    return session?.isGuest && isLive(session) ? session : undefined;
  }

  filesOf(key: string): Files | null {
    const latest = this.find(key) && this.uses.checkpoints.latest(key);
    return latest ? filesOf(latest) : null;
  }

  /** Makes the guest if need be, and runs `job` once its worktree has the owner's files. */
  async open<Result>(setting: Setting, own: Env, job: (op: Operation) => Promise<Result>): Promise<Result> {
    const { sessions, environments, operations, caches, parents, preparation, checkpoints, trust } = this.uses;
    const { key: id, title, agent, mode, branch, subdirectory, files, settings, isSandbox } = setting;
    const env = { ...own, ...setting.env };
    const repo = this.find(id)?.repo ?? caches.folderOf(setting.cache);
    this.#imposed.put(repo, "", { settings, isSandbox });
    this.#impose(repo, { settings, isSandbox });
    await caches.update(repo, setting, env);
    const base = setting.base?.name ?? null;
    if (sessions.find(id)?.isGuest && !this.find(id)) {
      // Somebody here has discarded it between two errands, when all of its work was home.
      await operations.run(id, env, (op) => this.uses.archive.erase(op));
      sessions.prune(id);
    }
    if (!sessions.find(id)) {
      const place = { repo, checkout: repo, subdirectory, base, branch, ownsBranch: true, worktree: null, port: null };
      const seed = { ...place, id, title, agent, mode, startCommit: setting.start, isGuest: true };
      sessions.commit(createSession({ ...seed, status: "completed" }, Date.now()), () => ({
        type: "adopt",
        progress: {},
      }));
    }
    const guest = this.find(id);
    if (!guest) throw refusal("sessionArchived", { id });
    environments.adopt(guest, env);
    await this.uses.turns.runner(id).setMode(mode);

    return operations.run(id, env, async (op) => {
      if (base) this.uses.workspaces.setBase(id, base);
      parents.update(id, { commits: setting.parents });
      await preparation.prepareFiles(op);
      this.#addFiles(op, setting);
      const present = await checkpoints.snapshot(op);
      if (!isSameState(files, present)) await switchFiles(this.uses, op, present, files);
      if (!isSameState(files, this.filesOf(id))) await checkpoints.now(op);
      // The owner has held these very files to what its user trusts. What the agent adds from here on is not covered.
      trust.grant(repo, [...agentCodeIn(repo, ""), ...preparation.codeOfWorktree(sessions.get(id))]);
      return job(op);
    });
  }

  async check({ setting, result }: ParamsOf<"guest.check">, own: Env): Promise<ResultOf<"guest.check">> {
    const { preparation, scratch, verifier } = this.uses;
    const { key } = setting;
    if (result) {
      return this.open(setting, own, async (op) => {
        await using repository = await scratch.open(op, { branch: result.base, commit: result.commit });
        await repository.fill();
        const check = await verifier.onResult(op, { place: repository.place, tree: result.commit, base: result.base });
        return { ...check, counts: check.passed };
      });
    }
    const env = await this.open(setting, own, async (op) => {
      await (await preparation.prepare(op)).whole;
      return op.env;
    });
    return { ...(await verifier.inWorktree(key, env)), counts: !verifier.isNeeded(key, setting.files.tree) };
  }

  cancelCheck(key: string): void {
    this.uses.verifier.cancel(key);
    this.uses.operations.abort(key);
  }

  /** Its worktree goes. What it made is kept as that of any removed session is, and expires with that. */
  async close(key: string, env: Env): Promise<void> {
    const { sessions, discards, caches } = this.uses;
    const guest = this.find(key);
    if (!guest) return;
    if (guest.status === "queued") sessions.dispatch(key, { type: "interrupt" });
    await discards.discard([key], "remove", env);
    background(caches.tidy(guest.repo, env));
  }

  #impose(repo: string, { settings, isSandbox }: z.infer<typeof Imposed>): void {
    const own = this.uses.settings.current();
    const joint = {
      networkAccess: settings.networkAccess && own.networkAccess,
      sandboxEnv: [...own.sandboxEnv, ...settings.sandboxEnv],
    };
    const fixed = { ignoredFiles: "none", followOrigin: false, reviewer: "none" } as const;
    this.uses.settings.impose(repo, {
      ...settings,
      ...fixed,
      ...joint,
      ...(isSandbox && { withoutSandbox: "all" }),
    });
  }

  /** They count as carried, so that no checkpoint holds one. One that the guest has is left as it is. */
  #addFiles(op: Operation, { extraFiles }: Setting): void {
    const { workspaces } = this.uses;
    const { cwd, carried } = workspaces.worktree(op);
    const added = extraFiles.filter(
      ({ path }) => !existsSync(join(cwd, path)) && isWithin(cwd, physicalPath(cwd, path)),
    );
    if (added.length === 0) return;
    workspaces.amend(op.id, { carried: [...new Set([...carried, ...added.map(({ path }) => toRaw(path))])] });
    for (const { path, base64, executable } of added) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), base64, { encoding: "base64", mode: executable ? 0o700 : 0o600 });
    }
  }
}
