import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { notice } from "../../i18n/errors.ts";
import { copyItems, sizeOf, survey } from "../../platform/copy/copy.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { inside, isCovered, type RawPath, toRaw } from "../../platform/git/raw-path.ts";
import { isClean, type Status } from "../../platform/git/status.ts";
import { Recent } from "../../platform/recent.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { checkoutOf } from "./place.ts";
import type { Workspaces } from "./workspaces.ts";
import { carry, planCarry } from "./worktree/carry.ts";
import { readInclude } from "./worktree/carry-choice.ts";
import { composeProjectOf } from "./worktree/environment.ts";
import { writeExcludes } from "./worktree/excludes.ts";
import { addLayer, copyVirtualenv, findOutsidePython } from "./worktree/python.ts";
import type { Relocation } from "./worktree/relocate.ts";
import { readIgnored, untouchedAmong } from "./worktree/save.ts";
import { linkSiblings, namedOutside } from "./worktree/siblings.ts";

const MB = 2 ** 20;
/** File times are coarse. After this long, a change to a carried file is sure to look later than its copy. */
const CLOCK_TICK_MS = 12;

/** Gives a worktree what a checkout of a commit lacks: submodules, the files that git ignores, and its neighbours. */
export class Carrying {
  /** Tasks that are given together start from one commit, so they share one search of its manifests. */
  readonly #namedOutside = new Recent<string[]>(1);

  constructor(
    private readonly uses: Core<"paths" | "settings" | "sessions" | "logs"> & {
      workspaces: Workspaces;
      checkpoints: Checkpoints;
    },
  ) {}

  /** What the user's checkout has that no commit does. Null for a bare repository, which has no files. */
  lookAtCheckout({ id, env }: Scope): Promise<Status | null> {
    const cwd = checkoutOf(this.uses.sessions.get(id));
    return existsSync(join(cwd, ".git")) ? readIgnored({ cwd, env }, "dirty") : Promise.resolve(null);
  }

  /** Finds out once whether the user's Python would import the checkout's code. The session's environment needs that. */
  async lookAtPython({ id, env }: Scope): Promise<void> {
    const { settings, sessions, workspaces } = this.uses;
    if (workspaces.records.get(id)?.python !== undefined) return;
    const session = sessions.get(id);
    // A session that has its ignored files already would get no copy.
    const mayCopy =
      settings.forRepository(session.checkout).ignoredFiles !== "none" && !workspaces.records.get(id)?.copies;
    workspaces.amend(id, { python: await findOutsidePython(checkoutOf(session), session.subdirectory, env, mayCopy) });
  }

  /** `looking` may have been begun ahead of time. */
  async complete(op: Operation, looking = this.lookAtCheckout(op)): Promise<void> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const { id } = op;
    const [checkout] = await Promise.all([looking, checkpoints.updateSubmodules(op)]);
    const entries = [
      ...(await this.#carryIgnored(op, checkout?.ignored ?? [])),
      ...(await this.#carryHooks(op, checkout?.ignored ?? [])),
      ...(await this.#carryVirtualenv(op)),
    ];
    if (checkpoints.list(id).every(({ turn }) => turn === 0) && !sessions.get(id).runsOn)
      this.noteChanges(id, checkout);
    workspaces.amend(id, { carrying: [] });
    this.refreshExcludes(op);
    await this.#noteCopies(id, entries);
  }

  /** Says that the session lacks what the user has not committed. */
  noteChanges(id: string, checkout: Status | null): void {
    const { sessions, logs } = this.uses;
    if (checkout && !isClean(checkout))
      logs.notice(id, notice("checkoutHasChanges", { path: checkoutOf(sessions.get(id)) }));
  }

  /** Runs `setup`, and notes the ignored entries that it made, since running it again brings those back. */
  async noteWhatIsMadeBy(op: Operation, setup: () => Promise<void>): Promise<void> {
    const { workspaces } = this.uses;
    const workspace = workspaces.worktree(op);
    const copies = workspaces.records.get(op.id)?.copies ?? null;
    const untouched = untouchedAmong(await survey(workspace.cwd, copies?.entries ?? []), copies);
    const before = new Set((await readIgnored(workspace)).ignored);
    await setup();
    const made = (await readIgnored(workspace)).ignored.filter((entry) => !before.has(entry));
    await this.#noteCopies(op.id, [...untouched, ...made]);
  }

  refreshExcludes(scope: Scope): void {
    const { workspaces } = this.uses;
    writeExcludes(workspaces.worktree(scope), workspaces.records.get(scope.id)?.excludesFile);
  }

  /** Gives another checkout of the session's work the ignored files that its worktree has now. */
  async into(scope: Scope, folder: string): Promise<void> {
    const workspace = this.uses.workspaces.worktree(scope);
    const request = {
      needed: [...workspace.carried, ...(this.uses.workspaces.records.get(scope.id)?.copies?.entries ?? [])],
      moves: new Map([[workspace.cwd, folder]]),
      checkout: workspace.cwd,
      forbidden: [workspace.cwd],
      worktree: folder,
      ignored: [...new Set([...workspace.carried, ...(await readIgnored(workspace)).ignored])],
      exclude: this.uses.settings.forRepository(workspace.checkout).ignoredFilesExclude,
      own: [],
      asLinks: false,
    };
    await carry(request, await planCarry(request), { signal: scope.signal });
  }

  /** Call it before the sandbox's reach is worked out, which depends on the links. `isBase` is for a new worktree. */
  async linkSiblings(op: Operation, isBase: boolean): Promise<void> {
    const workspace = this.uses.workspaces.worktree(op);
    const { checkout, startCommit } = workspace;
    const search = (): Promise<string[]> => namedOutside({ ...workspace, signal: undefined });
    const named = isBase ? this.#namedOutside.get(`${startCommit} ${checkout}`, search) : undefined;
    const paths = await linkSiblings(workspace, checkout, named);
    if (paths.length > 0) this.uses.logs.notice(op.id, notice("siblingsUnresolved", { paths }), { level: "warning" });
  }

  #relocation(op: Operation): Relocation {
    const { sessions, workspaces } = this.uses;
    return {
      moves: workspaces.moves(op, workspaces.recorded(op).cwd),
      composeProject: composeProjectOf(sessions.get(op.id)),
    };
  }

  #noteCarried(id: string, entries: RawPath[]): void {
    const { workspaces } = this.uses;
    workspaces.amend(id, { carried: [...new Set([...(workspaces.records.get(id)?.carried ?? []), ...entries])] });
  }

  /** Git skips hooks whose folder is missing, so one that is ignored, as husky's is, comes whatever the settings say. */
  async #carryHooks(op: Operation, ignored: RawPath[]): Promise<RawPath[]> {
    const { logs, workspaces } = this.uses;
    const { cwd, checkout } = workspaces.worktree(op);
    const { hooksPath } = workspaces.records.get(op.id) ?? {};
    if (!hooksPath || namesIn(join(checkout, hooksPath)).length === 0) return [];
    const folder = toRaw(hooksPath);
    const parts = isCovered(new Set(ignored), folder)
      ? [folder]
      : ignored.filter((path) => path.startsWith(`${folder}/`));
    const missing = parts.filter((path) => !statOf(inside(cwd, path)));
    this.#noteCarried(op.id, missing);
    await copyItems(checkout, cwd, await survey(checkout, missing));
    if (!existsSync(join(cwd, hooksPath)))
      logs.notice(op.id, notice("hooksMissing", { path: hooksPath }), { level: "warning" });
    return missing;
  }

  async #carryVirtualenv(op: Operation): Promise<RawPath[]> {
    const { workspaces } = this.uses;
    const { python } = workspaces.records.get(op.id) ?? {};
    const folder = python && ("copy" in python ? python.copy : python.layer?.folder);
    if (!folder) return [];
    const to = join(workspaces.worktree(op).cwd, folder);
    const entries = [toRaw(folder)];
    const isNew = !statOf(to);
    this.#noteCarried(op.id, entries);
    if (!isNew && !statOf(to)?.isDirectory()) return [];
    if ("copy" in python) await copyVirtualenv(python.virtualenv, to, this.#relocation(op), op.signal);
    else if (python.layer) await addLayer(python.layer, to, op.env);
    return isNew ? entries : [];
  }

  async #noteCopies(id: string, entries: RawPath[]): Promise<void> {
    this.uses.workspaces.amend(id, { copies: { entries, at: Date.now() + 1 } });
    if (entries.length > 0) await Bun.sleep(CLOCK_TICK_MS);
  }

  /** Returns the entries that are now exact copies of the checkout's. */
  async #carryIgnored(op: Operation, ignored: RawPath[]): Promise<RawPath[]> {
    const { id, signal } = op;
    const { paths, settings, sessions, logs, workspaces } = this.uses;
    const session = sessions.get(id);
    const record = workspaces.records.get(id);
    const { ignoredFiles, ignoredFilesExclude } = settings.forRepository(session.checkout);
    if (!record || ignoredFiles === "none" || ignored.length === 0) return [];
    const checkout = checkoutOf(session);
    const request = {
      checkout,
      forbidden: [...new Set([checkout, session.repo])],
      worktree: record.path,
      ignored,
      include: readInclude(checkout),
      exclude: ignoredFilesExclude,
      ...this.#relocation(op),
      own: [paths.home, dirname(record.path)],
      asLinks: ignoredFiles === "symlink",
    };
    const plan = await planCarry({ ...request, unfinished: record.carrying });
    this.#noteCarried(id, plan.entries);
    workspaces.amend(id, { carrying: plan.entries });

    const total = Math.ceil(sizeOf(plan.items.flat()) / MB);
    let copied = 0;
    const progress = setInterval(() => {
      sessions.setNote(id, "workspace", notice("carrying", { done: Math.min(total, Math.floor(copied / MB)), total }));
    }, 250);
    try {
      await carry(request, plan, { signal, onBytes: (bytes) => (copied += bytes) });
    } finally {
      clearInterval(progress);
      sessions.setNote(id, "workspace", null);
    }
    for (const { path, bytes } of plan.tooLarge) {
      logs.notice(id, notice("tooLargeToCarry", { path, megabytes: Math.round(bytes / MB) }), { level: "warning" });
    }
    // The user may have changed those that an earlier carry left unfinished.
    return [...new Set(plan.entries).difference(new Set(record.carrying))];
  }
}
