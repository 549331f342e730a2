import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { prepareHome } from "../home.ts";
import { type Build, installationStamp, LAUNCHER, PACKAGE_ROOT } from "../installation.ts";
import { pathsOf } from "../paths.ts";
import { makeNicest } from "../priority.ts";
import { type Bundles, DAEMON, FRONT_ENDS, type Half } from "./bundle.ts";
import { isInUse, markInUse } from "./use.ts";

// The launcher knows this layout too: code/current/main.js, and code/current/installation as a link to its source.
const CURRENT = "current";
const INSTALLATION = "installation";
const DRAFT = "draft";
const LOCK_TIMEOUT_MS = 20_000;

const isStored = ({ folder }: Build, { last }: Half): boolean => existsSync(join(folder, last));

async function bundleUnchanged(build: Build, half: Half): Promise<Bundles> {
  const bundles = await half.bundle(build);
  if ((await installationStamp()) !== build.stamp) throw new Error("The installation changed while it was read");
  return bundles;
}

/**
 * The files are flushed before the renames that publish them, so a power cut cannot leave one half written. Each rename
 * replaces one file with its like, so two makers can store the same half at once.
 */
async function store(build: Build, half: Half, draft: string): Promise<void> {
  const files = await bundleUnchanged(build, half);
  const names = [...files.keys()].filter((name) => name !== half.last);
  const makeFoldersIn = (root: string): void => {
    for (const parent of new Set(names.map(dirname))) mkdirSync(join(root, parent), { recursive: true });
  };
  makeFoldersIn(draft);
  if (half === FRONT_ENDS) {
    symlinkSync(build.root, join(draft, INSTALLATION));
    names.push(INSTALLATION);
  }
  const writes = await Promise.allSettled(
    [...files].map(async ([name, content]) =>
      writeFile(join(draft, name), Buffer.from(await content.arrayBuffer()), { mode: 0o600, flush: true }),
    ),
  );
  for (const write of writes) if (write.status === "rejected") throw write.reason;
  makeFoldersIn(build.folder);
  for (const name of [...names, half.last]) renameSync(join(draft, name), join(build.folder, name));
  rmSync(draft, { recursive: true });
}

/** Also deletes unused builds. The previous one stays, since a launcher may have just chosen it. */
function makeCurrent(cache: string, name: string): void {
  const [link, draft] = [join(cache, CURRENT), join(cache, DRAFT)];
  const previous = existsSync(link) ? readlinkSync(link) : null;
  if (previous === name) return;
  symlinkSync(name, draft);
  renameSync(draft, link);
  for (const entry of readdirSync(cache, { withFileTypes: true })) {
    const folder = join(cache, entry.name);
    if (!entry.isDirectory() || entry.name === name || entry.name === previous || isInUse(folder)) continue;
    // It is renamed first, since a half-deleted build under its own name would be taken for a complete one.
    renameSync(folder, draft);
    rmSync(draft, { recursive: true });
  }
}

/** Lends a folder's draft to one maker at a time. The system releases SQLite's lock however its holder dies. */
async function withDraft(folder: string, waitMs: number, work: (draft: string) => Promise<void>): Promise<void> {
  using lock = new Database(join(folder, "lock"));
  lock.run(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = OFF; BEGIN IMMEDIATE`);
  const draft = join(folder, DRAFT);
  const clearDraft = (): void => rmSync(draft, { recursive: true, force: true });
  try {
    clearDraft();
    await work(draft);
  } finally {
    clearDraft();
  }
}

function make(build: Build, halves: Half[]): Promise<void> {
  const cache = dirname(build.folder);
  return withDraft(cache, LOCK_TIMEOUT_MS, async (draft) => {
    for (const half of halves) if (!isStored(build, half)) await store(build, half, draft);
    makeCurrent(cache, build.stamp);
  });
}

/** A busy machine can starve this run for minutes, so it holds no lock that another maker waits for. */
async function makeRest(build: Build): Promise<number> {
  markInUse(build.folder);
  await withDraft(build.folder, 0, async (draft) => {
    if (!isStored(build, FRONT_ENDS)) await store(build, FRONT_ENDS, draft);
  });
  return 0;
}

/** The front ends are two thirds of the work, and only their next start gains by it. */
function makeRestWhenIdle(): void {
  const maker = Bun.spawn([LAUNCHER, "daemon", "ready", "--rest"], {
    env: process.env,
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  });
  maker.unref();
  makeNicest(maker.pid);
}

/**
 * `codiva daemon ready`: fails unless this installation is complete. Prints the folder of its build, which it makes
 * if need be, or nothing where none can be stored. With `--daemon`, it leaves the front ends to a run with `--rest`.
 */
export async function runMake(option: string | undefined): Promise<number> {
  const paths = pathsOf(process.env);
  const cache = process.env.CODIVA_CODE_CACHE || join(paths.home, "code");
  const stamp = await installationStamp();
  if (stamp === null) return 1;
  const build = { root: PACKAGE_ROOT, stamp, folder: join(cache, stamp) };
  // Nobody waits for this run, so it must not bring back a home that has been deleted meanwhile.
  if (option === "--rest") return makeRest(build);
  const halves = option === "--daemon" ? [DAEMON] : [DAEMON, FRONT_ENDS];
  const isMade = (): boolean => cache !== "off" && halves.every((half) => isStored(build, half));
  try {
    if (cache !== "off") {
      prepareHome(paths);
      mkdirSync(cache, { recursive: true, mode: 0o700 });
      await make(build, halves);
    }
  } catch (error) {
    console.error(error);
  }
  // This comes before the write, which fails if the daemon has ended meanwhile.
  if (isMade() && !isStored(build, FRONT_ENDS)) makeRestWhenIdle();
  if (isMade()) await Bun.write(Bun.stdout, build.folder);
  else for (const half of halves) await bundleUnchanged(build, half);
  return 0;
}
