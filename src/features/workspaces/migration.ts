// Release 1.0.0 gave each session a linked worktree of the user's repository, and kept its checkpoints there under
// refs/codiva. This file alone knows that layout. Each step can be run again, and a record is rewritten last of all.
import type { Database } from "bun:sqlite";
import { appendFileSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { noticeOf } from "../../i18n/errors.ts";
import type { Session } from "../../model/session.ts";
import { copyFolder, type Skip } from "../../platform/copy/copy.ts";
import { logFault } from "../../platform/faults.ts";
import { isWithin, namesIn, removeFolder, statOf, writeWhole } from "../../platform/files.ts";
import { configText, hasHead, mirrorFile, readPointer } from "../../platform/git/layout.ts";
import { branchRef, readRefs, refValues, resolveCommit, updateRefs } from "../../platform/git/refs.ts";
import { type GitPlace, git, gitOrNull, splitNul } from "../../platform/git/runner.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import type { Env, Paths } from "../../platform/paths.ts";
import { Serial } from "../../platform/serial.ts";
import type { Callers } from "../sessions/caller.ts";
import type { Lifetime } from "../sessions/lifetime.ts";
import type { Logs } from "../sessions/logs.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { Branches } from "./branches.ts";
import { type Inheritance, writeRepository } from "./own-repository.ts";
import { commonDirOf, repositoryExists } from "./place.ts";
import type { Saved, WorkspaceRecord } from "./records.ts";
import { refsOf } from "./store.ts";
import type { Workspaces } from "./workspaces.ts";

/** The fields that only 1.0.0 wrote. */
const OldFields = z.object({
  /** Where `adding` made the branch. Every record of 1.0.0 has this key. */
  newBranchAt: z.nullable(z.string()),
  saved: z.optional(z.object({ branch: z.string(), branchTip: z.nullable(z.string()) })),
});

/** In a worktree's git directory, what ties it to the user's, and what git ignores there but would obey in a repository. */
const NOT_COPIED =
  /^(gitdir|commondir|locked|config[^/]*|hooks|objects|packed-refs|shallow|reftable|(refs\/(?!bisect|rewritten|worktree)|info\/).*)$/;
const isLeftBehind: Skip = (path, names) => NOT_COPIED.test(path) || (!names && path.endsWith(".lock"));

/** The refs that each worktree has to itself. With reftable they are no files. */
const WORKTREE_REFS = ["refs/bisect", "refs/rewritten", "refs/worktree"];
const ROOT_REFS = ["ORIG_HEAD", "AUTO_MERGE", "MERGE_AUTOSTASH", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

type Git = (args: string[], input?: string) => Promise<string>;

/** Writes a worktree's reftable out as plain files. */
async function unpackReftable(read: Git, to: string): Promise<void> {
  const branch = await read(["branch", "--show-current"]);
  const names = ["HEAD", ...ROOT_REFS];
  const found = (await read(["cat-file", "--batch-check=%(objectname)"], `${names.join("\n")}\n`)).split("\n");
  for (const [index, name] of names.entries()) {
    if (/^\w+$/.test(found[index] ?? "")) writeWhole(join(to, name), `${found[index]}\n`);
  }
  if (branch) writeWhole(join(to, "HEAD"), `ref: ${branchRef(branch)}\n`);
  const refs = await read(["for-each-ref", "--format=%(refname) %(objectname)", ...WORKTREE_REFS]);
  for (const [, name = "", value] of refs.matchAll(/^(\S+) (\w+)$/gm)) writeWhole(join(to, name), `${value}\n`);

  const format = "--format=%H%x00%gn <%ge>%x00%gd%x00%gs";
  const log = await read(["log", "-g", "--no-show-signature", "--ignore-missing", "--date=raw", format, "HEAD", "--"]);
  const entries = [...log.matchAll(/^(\w+)\0(.*)\0HEAD@\{(.*)\}\0(.*)$/gm)].reverse();
  const lines = entries.map(
    ([, commit = "", who, when, message], index) =>
      `${entries[index - 1]?.[1] ?? "0".repeat(commit.length)} ${commit} ${who} ${when}\t${message}\n`,
  );
  writeWhole(join(to, "logs/HEAD"), lines.join(""));
}

/** The settings that held in that worktree alone, such as those of a sparse checkout. */
async function worktreeSettings(read: Git): Promise<Inheritance["config"]> {
  const fields = splitNul(await read(["config", "--list", "-z", "--show-scope", "--no-includes"]));
  return fields.flatMap((entry, index): Inheritance["config"] => {
    const [key = "", ...lines] = entry.split("\n");
    const isOwn = index % 2 === 1 && fields[index - 1] === "worktree" && !/^core\.(bare|worktree)$/.test(key);
    return isOwn ? [[key, lines.length > 0 ? lines.join("\n") : null]] : [];
  });
}

/** The git directories of submodules, at any depth. A submodule's name may have slashes. */
function modulesIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    return hasHead(path) ? [path, ...modulesIn(join(path, "modules"))] : modulesIn(path);
  });
}

/** Ties each submodule to its git directory's new place. `copies` are saved folders, which a restore or an undo puts back. */
async function relinkSubmodules(gitDir: string, worktree: string, copies: string[], env: Env): Promise<void> {
  const place = { cwd: "/", env };
  for (const module of modulesIn(join(gitDir, "modules"))) {
    for (const file of ["config", "config.worktree"].map((name) => join(module, name)).filter(existsSync)) {
      // That path is relative to where the repository once was, so only its end tells anything.
      const former = (await gitOrNull(place, ["config", "--file", file, "core.worktree"])) ?? "";
      const [, ...rest] = former.split(`/${basename(worktree)}/`);
      const path = rest.join(`/${basename(worktree)}/`);
      if (!path || !isWithin(worktree, join(worktree, path))) continue;
      await git(place, ["config", "--file", file, "core.worktree", join(worktree, path)]);
      for (const link of [worktree, ...copies].map((root) => join(root, path, ".git"))) {
        if (readPointer(link)?.includes("/modules/")) writeWhole(link, `gitdir: ${module}\n`);
      }
    }
  }
}

/** Moves the sessions of 1.0.0 into repositories of their own, and their checkpoints into the store. */
export class Migration {
  /** The sessions that are still as 1.0.0 left them. */
  readonly #waiting: Set<string>;
  /** These repositories are tried again when the next client comes. */
  readonly #failed = new Set<string>();
  readonly #serial = new Serial();

  constructor(
    private readonly uses: {
      database: Database;
      paths: Paths;
      sessions: Sessions;
      logs: Logs;
      callers: Callers;
      lifetime: Lifetime;
      workspaces: Workspaces;
      branches: Branches;
    },
  ) {
    const sql = "SELECT owner FROM records WHERE kind = 'workspace' AND json_type(value, '$.newBranchAt') IS NOT NULL";
    const rows = uses.database.query<{ owner: string }, []>(sql).all();
    this.#waiting = new Set(rows.map(({ owner }) => owner));
    uses.callers.events.on("joined", () => this.#failed.clear());
  }

  /** Migrates every repository that is there. Undefined if no session is left to migrate. */
  run(env: Env): Promise<void> | undefined {
    if (this.#waiting.size === 0) return undefined;
    return this.#serial.run("", () => this.#migrateAll(env)).finally(this.uses.lifetime.hold());
  }

  async #migrateAll(env: Env): Promise<void> {
    const { sessions } = this.uses;
    const waiting = [...this.#waiting].flatMap((id) => sessions.find(id) ?? []);
    for (const [repo, group] of Map.groupBy(waiting, (session) => session.repo)) {
      if (this.#failed.has(repo) || !repositoryExists(repo)) continue;
      await this.#migrateRepository(repo, group, env).catch((error) => this.#fail(group, error));
    }
  }

  #fail(group: Session[], error: unknown): void {
    logFault(error);
    for (const { id, repo } of group) {
      this.#failed.add(repo);
      this.uses.logs.notice(id, noticeOf(error), { level: "error" });
    }
  }

  async #migrateRepository(repo: string, group: Session[], env: Env): Promise<void> {
    const { paths, workspaces, branches } = this.uses;
    const scope = { id: (group[0] as Session).id, env };
    const repository = workspaces.repository(scope);
    const inheritance = await branches.inheritance(scope);
    const heads = await refValues(repository, ["refs/heads"]);
    await this.#moveCheckpoints(repo, repository, group, [...heads.values()]);

    // A landing was built in a linked worktree, and left its files for the next as a spare checkout.
    const entries = join(commonDirOf(repo), "worktrees");
    const stages = join(realpathSync(paths.home), "cache/landing");
    for (const entry of namesIn(entries).map((name) => join(entries, name))) {
      if (isWithin(stages, readPointer(join(entry, "gitdir")) ?? "/")) await removeFolder(entry);
    }
    for (const folder of [stages, join(paths.cache, "checkouts")]) await removeFolder(folder);

    for (const session of group) {
      const record = workspaces.records.get(session.id);
      try {
        if (record?.phase === "adding") await this.#takeBackAdd(session, record, repository);
        else if (record) await this.#migrateSession(session.id, record, { inheritance, heads, env });
        this.#waiting.delete(session.id);
      } catch (error) {
        this.#fail([session], error);
      }
    }
  }

  /** The refs of another home's sessions stay where they are. */
  async #moveCheckpoints(repo: string, repository: GitPlace, group: Session[], known: string[]): Promise<void> {
    const sample = group.find(({ startCommit }) => startCommit)?.startCommit;
    if (!sample) return;
    const store = this.uses.workspaces.storeOf(repo);
    store.open(sample);
    // This also takes what no ref reaches, such as staged files and the commits of a reflog.
    await store.holdObjects();
    const ours = new Set(group.map(({ id }) => refsOf(id)));
    const all = await refValues(repository, ["refs/codiva"]);
    const refs = [...all].filter(([name]) => ours.has(name.split("/", 3).join("/")));
    const place = store.place(repository.env);
    await copyCommits(repository, place, [...new Set(refs.map(([, commit]) => commit))], known);
    await updateRefs(place, Object.fromEntries(refs));
    await updateRefs(repository, Object.fromEntries(refs.map(([name]) => [name, null])));
  }

  /** No agent has worked there yet. */
  async #takeBackAdd({ id, repo, branch }: Session, record: WorkspaceRecord, repository: GitPlace): Promise<void> {
    const { newBranchAt } = OldFields.parse(record);
    for (const folder of [record.path, entryOf(repo, record)]) await removeFolder(folder);
    // Git may have been killed while it made the branch.
    const lock = join(commonDirOf(repo), `${branchRef(branch)}.lock`);
    if (newBranchAt && existsSync(lock)) rmSync(lock);
    const ref = (await readRefs(repository, [branchRef(branch)])).get(branchRef(branch));
    if (ref?.commit === newBranchAt && !ref.worktree) await updateRefs(repository, { [branchRef(branch)]: null });
    this.uses.workspaces.records.delete(id);
  }

  async #migrateSession(id: string, record: WorkspaceRecord, from: Origin): Promise<void> {
    const { paths, sessions, workspaces } = this.uses;
    const hasObjects = await this.#checkObjects(id, from);
    const session = sessions.get(id);
    const { repo, branch } = session;
    const { path } = record;
    const saved = savedOf(record);
    const entry = entryOf(repo, record);
    const source = saved ? join(saved.folder, "git") : entry;
    mkdirSync(paths.repositories, { recursive: true });
    const gitDir = join(realpathSync(paths.repositories), id);
    const link = join(path, ".git");
    const hasOldLink = readPointer(link)?.endsWith(`/worktrees/${basename(entry)}`) ?? false;
    const tip = saved ? OldFields.parse(record).saved?.branchTip : from.heads.get(branchRef(branch));
    const lastSeen = saved?.snapshot.head ?? workspaces.latestCheckpoints.get(id)?.head ?? session.startCommit;
    const commit = tip ?? lastSeen;

    // As long as the worktree has its old link, a commit there would go to the old place.
    const isCopied = existsSync(gitDir) && !(hasOldLink && hasHead(source));
    if (hasObjects && !isCopied && commit && hasHead(source))
      await this.#copyRepository(session, record, { source, gitDir, commit }, from);
    // Without a repository the worktree shows as broken, and `restore` makes one from the last checkpoint.
    const hasRepository = existsSync(gitDir);
    if (hasRepository) {
      if (hasOldLink) writeWhole(link, `gitdir: ${gitDir}\n`);
      const folder = workspaces.savedFolderOf(id);
      await relinkSubmodules(
        gitDir,
        path,
        namesIn(folder).map((name) => join(folder, name, "files")),
        from.env,
      );
    }
    // A worktree that the user has moved elsewhere is theirs now.
    const owner = readPointer(join(entry, "gitdir"));
    if (!owner || owner === link || !statOf(owner)) {
      if (!hasRepository && statOf(entry)) await copyFolder(entry, join(workspaces.savedFolderOf(id), "git-1.0.0"));
      await removeFolder(entry);
    }
    if (saved && hasRepository) await removeFolder(source);

    const { newBranchAt: _, ...kept } = record;
    const published = [hasRepository ? commit : lastSeen].flatMap((one) => one ?? []);
    workspaces.records.put(id, "", { ...kept, gitDir, published });
    sessions.setProblem(id, "workspace", workspaces.breakageOf(id));
    if (session.problems.history?.code === "notMigrated") sessions.setProblem(id, "history", null);
  }

  /**
   * False if the repository was cloned again, which lost the session's commits and checkpoints. Its files are then all
   * that is left, and count as uncommitted work on a commit that the new clone has.
   */
  async #checkObjects(id: string, { heads, env }: Origin): Promise<boolean> {
    const { database, sessions, workspaces } = this.uses;
    const { base, startCommit } = sessions.get(id);
    const store = workspaces.store({ id, env });
    const needed = workspaces.latestCheckpoints.get(id)?.commit ?? startCommit;
    if (!needed || (await gitOrNull(store, ["cat-file", "-e", needed])) !== null) return true;
    const start = (await resolveCommit(store, startCommit ?? "")) ?? heads.get(branchRef(base ?? ""));
    workspaces.update(id, { startCommit: start ?? (await resolveCommit(store, "HEAD")) ?? startCommit });
    database.run("DELETE FROM records WHERE owner = ? AND kind IN ('checkpoint', 'latest-checkpoint')", [id]);
    return false;
  }

  /** Makes the session's own repository from its old git directory. It appears whole, or not at all. */
  async #copyRepository(
    { repo, branch }: Session,
    record: WorkspaceRecord,
    { source, gitDir, commit }: { source: string; gitDir: string; commit: string },
    { inheritance, heads, env }: Origin,
  ): Promise<void> {
    const saved = savedOf(record);
    const folder = `${gitDir}.partial`;
    const partial = join(folder, "git");
    await removeFolder(folder);
    const lentObjects = this.uses.workspaces.storeOf(repo).lent;
    await writeRepository({ cwd: folder, gitDir: partial, lentObjects }, inheritance, { branch, commit });
    await copyFolder(source, partial, { move: true, overwrite: true }, isLeftBehind);
    mirrorFile(join(source, "info/sparse-checkout"), join(partial, "info/sparse-checkout"));

    const commonDir = commonDirOf(repo);
    if (saved) writeWhole(join(source, "commondir"), `${commonDir}\n`);
    const read: Git = (args, input) =>
      git({ cwd: source, env }, args, { input, env: { GIT_DIR: source, GIT_COMMON_DIR: commonDir } });
    if (existsSync(join(source, "config.worktree")))
      appendFileSync(join(partial, "config"), configText(await worktreeSettings(read)));
    if (existsSync(join(source, "reftable"))) {
      // Git shows no reflog of a HEAD whose branch has been deleted.
      if (saved) await read(["update-ref", "--no-deref", "-m", "codiva: saved", "HEAD", saved.snapshot.head]);
      await unpackReftable(read, partial);
    }

    const headFile = join(partial, "HEAD");
    let other = /^ref: (.*)/.exec(await Bun.file(headFile).text())?.[1];
    if (saved) {
      // The branch that HEAD named may be gone by now, or renamed by a restore that was cut short.
      const { branch: name, head } = saved.snapshot;
      other = name === null ? undefined : branchRef(name === OldFields.parse(record).saved?.branch ? branch : name);
      writeWhole(headFile, other ? `ref: ${other}\n` : `${head}\n`);
    }
    const value = other && (saved?.snapshot.head ?? heads.get(other));
    if (other && value && other !== branchRef(branch)) writeWhole(join(partial, other), `${value}\n`);

    await removeFolder(gitDir);
    renameSync(partial, gitDir);
    await removeFolder(folder);
  }
}

/** What is read once for all sessions of a repository. */
interface Origin {
  inheritance: Inheritance;
  heads: Map<string, string>;
  env: Env;
}

/** From the moment that a removal began, the saved copy of the git directory is the one that counts. */
const savedOf = ({ phase, saved }: WorkspaceRecord): Saved | undefined =>
  phase === "present" || phase === "left" ? undefined : saved;

/** The worktree's folder in the user's git directory, wherever that is now. */
const entryOf = (repo: string, { gitDir, path }: WorkspaceRecord): string =>
  join(commonDirOf(repo), "worktrees", basename(gitDir || path));
