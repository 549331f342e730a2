import { Database } from "bun:sqlite";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Connection } from "../../src/client/connect.ts";
import { isHalfDone, WorkspaceRecord } from "../../src/features/workspaces/records.ts";
import { noticeOf } from "../../src/i18n/errors.ts";
import type { Row } from "../../src/model/row.ts";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { Records } from "../../src/platform/database/records.ts";
import { processesWith } from "../../src/platform/leftovers.ts";
import { GITS } from "../support/gits.ts";
import { until } from "../support/until.ts";
import { canMount, mountDisk } from "./hindrances.ts";
import { Owner } from "./owner.ts";
import { Random } from "./random.ts";
import { lines, same } from "./same.ts";
import { createStandInWorld, journalOf } from "./stand-in.ts";
import { isBroken, Storm } from "./storm.ts";

const isArchived = ({ status }: Row) => status === "merged" || status === "discarded";
const repeated = (items: string[]) => items.filter((item, index) => items.indexOf(item) !== index);

/** Does what a user would who came back to it all, and so finds any session that is stuck. */
async function finishAll(storm: Storm, client: Connection, isRestarted = false): Promise<Row[]> {
  await client.call("session.list", {});
  using database = new Database(join(storm.world.codivaHome, "codiva.db"), { readonly: true });
  // What a full disk cuts short is finished by the session's next operation, or by the next daemon.
  const waitsForResume = ({ phase }: WorkspaceRecord) =>
    storm.troubles.has("disk") && (phase === "adding" || !isRestarted);
  const halfDone = () =>
    new Records(database, "workspace", WorkspaceRecord)
      .all()
      .filter(({ value }) => isHalfDone(value) && !waitsForResume(value));
  await until(
    () => halfDone().length === 0,
    () => `what the kills cut short to be mended: ${JSON.stringify(halfDone())}`,
  );
  const nextStep = ({ status, pending, landing, error, note }: Row) => {
    if (status === "queued" && note?.code === "waitingForClient") return "session.resume";
    if (pending) return "session.allow";
    if (landing || !/completed|conflict|interrupted|failed/.test(status)) return null;
    if (isBroken(error)) return "workspace.restore";
    return status === "interrupted" || status === "failed" ? "session.resume" : null;
  };
  let rows: Row[] = [];
  const finished = async () => {
    rows = await client.call("session.list", { all: true });
    const failed = rows.filter(({ status, error }) => status === "failed" && error && !storm.isFair(error));
    same(
      "No session fails",
      failed.map(({ id, error }) => [id, error]),
    );
    for (const row of rows) {
      const step = nextStep(row);
      // The last call of a client that was cut off may get there first.
      if (step)
        await client
          .call(step, { id: row.id })
          .catch((error) => storm.isFair(noticeOf(error)) || Promise.reject(error));
    }
    return rows.every(
      (row) => !row.landing && !nextStep(row) && (isArchived(row) || /completed|conflict/.test(row.status)),
    );
  };
  await until(
    finished,
    () =>
      `every session to end: ${JSON.stringify(rows, ["id", "title", "activity", "turns", "status", "landing", "error", "note", "code"])}`,
  );
  return rows;
}

/** Returns each session's jobs. */
async function checkLogs(storm: Storm, client: Connection, rows: Row[]): Promise<Map<string, string[]>> {
  const jobs = new Map<string, string[]>();
  const heard = journalOf(storm.world, "heard");
  for (const row of rows) {
    const { id } = row;
    const { entries, total } = await client.call("log.page", { id, limit: 2000 });
    same(`The log of ${id} has no gap`, entries.length, total);
    const said = entries.map((entry) => (entry.kind === "tool" ? entry.title : "text" in entry ? entry.text : ""));
    same(`Nothing in the log of ${id} is doubled`, repeated(said.join("").match(/<\d+\.\d+>/g) ?? []));
    same(
      `No tool of ${id} still runs`,
      entries.filter((entry) => entry.kind === "tool" && entry.state === "running"),
    );
    const wasStopped = ["stop", "discard", "merge"].some((action) => storm.tried.get(action)?.has(id));
    const own: string[] = [];
    for (const entry of entries) {
      const job = entry.kind === "user" && /job=(\w+)/.exec(entry.body)?.[1];
      if (!job) continue;
      own.push(job);
      if (entry.state === "sent") same(`The agent got ${job}`, heard.includes(job), true);
      else if (entry.state === "cancelled") same(`Only a user cancels ${job}`, wasStopped, true);
      else same(`${job} waits only where it shows`, row.status !== "completed", true);
    }
    jobs.set(id, own);
  }
  same("No prompt is doubled", repeated([...jobs.values()].flat()));
  same(
    "Every acknowledged prompt is there",
    [...storm.acknowledged].filter(([job, id]) => !jobs.get(id)?.includes(job)),
  );
  return jobs;
}

async function checkWork(storm: Storm, client: Connection, rows: Row[], jobs: Map<string, string[]>): Promise<void> {
  const { world, tried, owner } = storm;
  const done = journalOf(world, "done");
  const ownersOn = (id: string) => [...owner.onBranches].flatMap(([file, session]) => (session === id ? file : []));
  const filesOf = (names: string[] = []) => names.map((job) => `${job}.txt`);
  // A session that has landed stays open if there is no room to save its worktree.
  const mayBeOpen = (id: string) => tried.get("restore")?.has(id) || storm.troubles.has("disk");
  const mayLand = rows
    .filter(({ id, status }) => tried.get("merge")?.has(id) && (status === "merged" || mayBeOpen(id)))
    .flatMap(({ id }) => [...filesOf(jobs.get(id)), ...ownersOn(id)]);
  same(
    "The base holds only what was merged",
    owner.check().filter((file) => !mayLand.includes(file)),
  );

  const stores = join(world.codivaHome, "stores");
  const isIn = (gitDir: string, refs: string, file: string) =>
    world.git("--git-dir", gitDir, "log", "-1", "--format=%H", refs, "--full-history", "--", file);
  for (const { id, status, worktree } of rows) {
    const made = filesOf(jobs.get(id)?.filter((job) => done.includes(job)));
    if (made.length + ownersOn(id).length === 0) continue;
    const folder = status === "discarded" ? (await client.call("workspace.restore", { id })).worktree : worktree;
    const isSaved = (file: string) =>
      readdirSync(stores).some((store) => isIn(join(stores, store), `--glob=refs/codiva/${id}`, file));
    const wentBack = tried.get("rewind")?.has(id) || tried.get("mistake")?.has(id);
    const isKept = (file: string) => world.exists(folder ?? world.repo, file) || (wentBack && isSaved(file));
    // What an agent destroys after a checkpoint that had no room was never checkpointed.
    const mayLackCheckpoint =
      storm.troubles.has("disk") && storm.disk?.which === "home" && tried.get("mistake")?.has(id);
    if (!mayLackCheckpoint)
      same(
        `No work of ${id} is lost`,
        made.filter((file) => !isKept(file)),
      );
    const lost = ownersOn(id).filter((file) => !isKept(file) && !isIn(".git", "--branches", file));
    same(`No commit of the owner's on the branch of ${id} is lost`, lost);
    if (folder)
      same(
        `The repository of ${id} is sound`,
        world.git("-C", folder, "fsck", "--connectivity-only", "--no-dangling"),
        "",
      );
  }
}

async function checkNothingIsLeft(storm: Storm, client: Connection): Promise<void> {
  const { world, owner } = storm;
  const rows = await client.call("session.list", { all: true });
  const live = rows.filter(({ worktree }) => worktree);
  // A branch outlives its session if the owner committed on it, or if the log says that it could not be deleted.
  const mayStay = [];
  for (const { id, branch, worktree } of rows) {
    const notices = await client.call("log.notices", { id, from: 0, direction: "newer", limit: 2000 });
    const wasHindered =
      storm.troubles.has("disk") || notices.some((entry) => entry.notice?.params?.command === "update-ref");
    if (worktree && !wasHindered) same(`${id} has its branch`, world.git("branch", "--list", branch).trim(), branch);
    if (worktree || wasHindered || [...owner.onBranches.values()].includes(id)) mayStay.push(branch);
  }
  await client.call("daemon.stop", {});
  await until(
    () => processesWith(world.root).length === 0,
    () => `these processes to end: ${processesWith(world.root)}`,
  );
  await client.closed;
  const worktrees = live.map(({ worktree }) => worktree).sort();
  same("The repository has no worktree of codiva's", world.exists(".git/worktrees"), false);
  const folders = ["worktrees/repo", "cache/scratch"]
    .map((folder) => join(world.codivaHome, folder))
    .flatMap((folder) => (world.exists(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []));
  same("No folder is orphaned", folders.sort(), worktrees);
  const known = ["main", "spike", ...mayStay].map((branch) => `refs/heads/${branch}`);
  const refs = lines(world.git("for-each-ref", "--format=%(refname)"));
  const strays = refs.filter((ref) => ![...known, "refs/tags/v1", "refs/stash"].includes(ref));
  same("The repository has no ref of codiva's but its open sessions' branches", strays);
  for (const folder of [world.path(".git"), join(world.codivaHome, "stores"), join(world.codivaHome, "repositories")]) {
    if (world.exists(folder)) same(`No lock is left in ${folder}`, [...new Bun.Glob("**/*.lock").scanSync(folder)]);
  }
  same("git fsck is clean", lines(world.git("fsck", "--strict", "--no-dangling")));
  const log = join(world.codivaHome, "logs/daemon.log");
  // The log leaves out git's own words.
  const isOfFullDisk = (fault: string) => storm.troubles.has("disk") && / gitFailed\n/.test(fault);
  const faults = world.exists(log) ? world.read(log).split(/\n(?=\d{4}-)/) : [];
  // An entry with no end met the full disk itself, perhaps before the words that name it.
  if (storm.disk?.which === "home" && !faults.at(-1)?.endsWith("\n")) faults.pop();
  same(
    "The daemon logged no fault",
    faults.filter((fault) => fault.trim() && !isOfFullDisk(fault) && !storm.excuses(fault)),
  );
}

/** Odd seeds use reftable. */
export const formatOf = (seed: number) => GITS[seed % GITS.length];

/** One storm in a world of its own, then a check of the promises. Returns a count of what was done. */
export async function runRound(seed: number): Promise<Record<string, number>> {
  const random = new Random(seed);
  const config = {
    maxRunning: random.pick([1, 2, 10]),
    parkAfterSeconds: random.pick([0, 60, 60]),
    mergeStrategy: random.pick(MERGE_STRATEGIES),
  };
  const git = formatOf(seed);
  await using world = await createStandInWorld({ files: { "mine.txt": "mine\n" }, config, env: git.env });
  const owner = new Owner(world);
  const small = random.pick(["repository", "home", null, null, null, null] as const);
  await using disk = canMount && small ? mountDisk(world, small) : null;
  const storm = new Storm(world, seed, owner, disk);
  try {
    const survivor = await storm.run();
    same("Every refusal is a fair one", storm.faults);
    await finishAll(storm, survivor);
    // A call whose client was cut off may still be under way, and the checks are to read what was stored.
    await survivor.call("daemon.stop", {});
    await survivor.closed;
    if (random.chance(0.5)) owner.prune();
    const client = await world.connect();
    const rows = await finishAll(storm, client, true);
    await checkWork(storm, client, rows, await checkLogs(storm, client, rows));
    await checkNothingIsLeft(storm, client);
  } catch (error) {
    const setting = `${git.name}, ${config.mergeStrategy}${disk ? `, a small disk for the ${small}` : ""}`;
    const log = join(world.codivaHome, "logs/daemon.log");
    const reflog = world.git("log", "--walk-reflogs", "--format=%h %gs | %s", "--name-status", "main");
    const story = [...storm.trace, reflog, world.exists(log) ? world.read(log) : ""].join("\n");
    throw new Error(`Seed ${seed} (${setting}): ${(error as Error).message}\n${story}`, {
      cause: error,
    });
  }
  return { ...storm.tally, "mistakes made": journalOf(world, "mistake").length, [git.name]: 1 };
}
