import * as z from "zod/mini";
import { isLive } from "../../model/rest.ts";
import type { ConflictForecast, Session } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { background, logFault } from "../../platform/faults.ts";
import { listCommits } from "../../platform/git/history.ts";
import { branchRef, readRefs } from "../../platform/git/refs.ts";
import { type TreeChange, treeChanges } from "../../platform/git/tree-changes.ts";
import type { Env } from "../../platform/paths.ts";
import { Recent } from "../../platform/recent.ts";
import type { Core, Setter } from "../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import { repositoryExists } from "../workspaces/place.ts";
import { BaseBranch } from "./base-branch.ts";
import { watchBranch } from "./branch-watch.ts";
import { FILES_NAMED, Forecast, type Work } from "./forecast.ts";
import type { Obstacles } from "./obstacles.ts";

interface Uses extends Core<"database" | "sessions" | "environments"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  obstacles: Obstacles;
}

/** A burst of checkpoints, or the several file events of one ref update, ends in one run. */
const DEBOUNCE_MS = 50;

/** What is kept for one base branch. */
interface Watched {
  forecast: Forecast;
  state: "idle" | "due" | "running" | "running, and due again";
  stopWatching?: () => void;
  /** Its tip when the sessions were last checked for obstacles. Null if the branch was gone. */
  tip?: string | null;
}

/** Follows each base that has work waiting: keeps its sessions' conflicts and obstacles up to date when it moves. */
export class Forecaster {
  readonly #bases = new Map<string, Watched>();
  /** A hash of what each base's forecast was made from, so that a restart repeats nothing. */
  readonly #inputs: Records<string>;
  readonly #changes = new Recent<TreeChange[]>(200);
  readonly #set: Setter<"forecast">;

  constructor(private readonly uses: Uses) {
    this.#inputs = new Records(uses.database, "forecast", z.string());
    this.#set = uses.sessions.claim("forecast");
  }

  request(repo: string, base: string | null): void {
    const watched = this.#bases.getOrInsert(`${repo}\0${base}`, { forecast: new Forecast(), state: "idle" });
    if (watched.state === "running") watched.state = "running, and due again";
    if (watched.state !== "idle") return;
    watched.state = "due";
    const finished = (): void => {
      const isDue = watched.state !== "running";
      watched.state = "idle";
      if (isDue) this.request(repo, base);
    };
    setTimeout(() => {
      watched.state = "running";
      background(this.#run(repo, base, watched).finally(finished));
    }, DEBOUNCE_MS);
  }

  /** Shows on each row which of the user's own edits its merge would overwrite. */
  async lookAtCheckout(repo: string, base: string | null, env: Env): Promise<void> {
    const { sessions, workspaces } = this.uses;
    const ofBase = sessions.inRepository(repo).filter((session) => session.base === base && !session.landing);
    const works = ofBase.flatMap((session) => this.#workOf(session));
    const [first] = works;
    let blocking: string[][] = [];
    if (first && base !== null && repositoryExists(repo)) {
      const scope = { id: first.id, env };
      const changes = [];
      for (const { from, tree } of works)
        changes.push(
          await this.#changes.get(`${from} ${tree}`, () => treeChanges(workspaces.store(scope), from, tree)),
        );
      blocking = await new BaseBranch(workspaces, scope, base).inTheWayOf(changes);
    }
    for (const { id } of ofBase) {
      const files = blocking[works.findIndex((work) => work.id === id)] ?? [];
      this.#set(id, { blockedBy: files.slice(0, FILES_NAMED) });
    }
  }

  #workOf(session: Session): Work[] {
    const checkpoint = isLive(session) && this.uses.checkpoints.latest(session.id);
    if (!checkpoint || checkpoint.diff.files === 0) return [];
    const { commit, tree, base: from } = checkpoint;
    return [{ id: session.id, commit, tree, from, race: session.race }];
  }

  async #run(repo: string, base: string | null, watched: Watched): Promise<void> {
    const { sessions, environments, workspaces, obstacles } = this.uses;
    const ofBase = (): Session[] => sessions.inRepository(repo).filter((session) => session.base === base);
    const show = (found: Map<string, ConflictForecast[]>): void => {
      for (const { id } of ofBase()) this.#set(id, { conflicts: found.get(id) ?? [] });
    };
    const works = ofBase().flatMap((session) => this.#workOf(session));
    const [first] = works;
    if (!first) {
      for (const { id } of ofBase()) this.#set(id, { blockedBy: [] });
      watched.stopWatching?.();
      watched.stopWatching = undefined;
      this.#inputs.delete(repo, base ?? "");
      return show(new Map());
    }
    const env = environments.ofRepository(repo);
    if (!env || !repositoryExists(repo)) return;
    const store = workspaces.store({ id: first.id, env });
    let tip: string | null = null;
    if (base !== null) {
      watched.stopWatching ??= watchBranch(workspaces.commonDir(first.id), base, () => this.request(repo, base));
      tip = (await readRefs(store, [branchRef(base)])).get(branchRef(base))?.commit ?? null;
    }
    if (watched.tip === tip) {
      // The base may have moved and come back since the last run, and an obstacle been found in between.
      for (const { id } of works) {
        if (sessions.get(id).problems.obstacle || obstacles.isLooking(id))
          await obstacles.look({ id, env }).catch(logFault);
      }
    }
    const inputs = Bun.hash(JSON.stringify([tip, works])).toString(36);
    if (this.#inputs.get(repo, base ?? "") === inputs) return;
    show(await watched.forecast.run(store, tip, works));

    // A base that only gained commits brings no obstacle, though it may cure one.
    const previous = watched.tip;
    watched.tip = tip;
    if (previous !== tip) {
      const hasGrown =
        previous && tip && (await listCommits(store, ["--ignore-missing", "-1", previous, `^${tip}`])).length === 0;
      for (const { id } of works) {
        if (!hasGrown || sessions.get(id).problems.obstacle) await obstacles.look({ id, env }).catch(logFault);
      }
    }
    this.#inputs.put(repo, base ?? "", inputs);
    await this.lookAtCheckout(repo, base, env);
  }
}
