import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { GITS } from "../support/gits.ts";
import { until } from "../support/until.ts";
import { commit, createShellWorld, type ShellWorld } from "./shell.ts";

const DUMP = "head -c 3000000 /dev/urandom > dump.bin";

const kilobytes = async (world: ShellWorld, ...folders: string[]) =>
  Number.parseInt((await world.run(["du", "-skc", ...folders])).stdout.trimEnd().split("\n").at(-1), 10);

/** Makes it 31 days since the session was given up. */
async function expire(world: ShellWorld, id: string) {
  await world.json("daemon", "stop");
  using database = new Database(join(world.codivaHome, "codiva.db"));
  const long = Date.now() - 31 * 24 * 3600_000;
  database.run("PRAGMA busy_timeout = 10000");
  database.run(
    "UPDATE sessions SET closed_at = iif(closed_at, ?1, NULL), state = json_set(state, '$.statusSince', ?1) WHERE id = ?2",
    [long, id],
  );
  await world.json("ls");
  await until(async () => (await world.codiva("show", id)).code === 1, "the session to expire");
}

for (const { env, test } of GITS) {
  test("git log --all and git push --mirror see no checkpoint and no saved work", async () => {
    await using world = await createShellWorld({ env });
    const origin = world.addOrigin();
    const open = await world.work(`${commit("a")}; echo uncommitted > b.txt`);
    await world.json("discard", (await world.work(`${commit("c")}; echo uncommitted > d.txt`)).id);
    expect(world.git("log", "--all", "--format=%s")).toBe("a\nStart");
    world.git("push", "--quiet", "--mirror", "origin");
    expect(world.git("-C", origin, "for-each-ref", "--format=%(refname)").split("\n")).toEqual([
      `refs/heads/${open.branch}`,
      "refs/heads/main",
      "refs/remotes/origin/main",
    ]);
  });
}

test("the user's .git does not grow by a file that the session never committed", async () => {
  await using world = await createShellWorld();
  const before = await kilobytes(world, ".git");
  const other = await world.work("echo other > code.txt");
  const { id } = await world.work(`${DUMP}; echo code > code.txt`);
  await world.status(other.id, ({ conflictsWith }) => conflictsWith.length > 0);
  await world.json("diff", id, "--stat");
  await world.json("discard", id);
  await world.json("restore", id);
  await world.turn(id, "rm dump.bin");
  await world.json("merge", id);
  expect((await kilobytes(world, ".git")) - before).toBeLessThan(1000);
});

test("expiry frees the space of checkpoints and saved files", async () => {
  await using world = await createShellWorld({ files: { ".gitignore": "*.log\n" } });
  await world.work("echo kept > kept.txt");
  const size = () => kilobytes(world, world.codivaHome, ".git");
  await world.json("daemon", "stop");
  const before = await size();
  const { id } = await world.work(`${DUMP}; git add dump.bin; git stash -q; ${DUMP}; cp dump.bin dump.log`);
  await world.json("discard", id);
  expect((await size()) - before).toBeGreaterThan(8000);
  await expire(world, id);
  await until(async () => (await size()) - before < 2000, "the space to be freed");
});

test("expiry leaves other sessions their checkpoints and saved work", async () => {
  await using world = await createShellWorld();
  const [expired, open, saved] = [
    await world.work("echo same > a.txt"),
    await world.work("echo same > a.txt"),
    await world.work(`${commit("b")}; echo same > a.txt`),
  ];
  await world.turn(open.id, "rm a.txt");
  for (const { id } of [expired, saved]) await world.json("discard", id);
  await expire(world, expired.id);
  await world.json("daemon", "stop");
  await world.json("rewind", open.id, "1");
  await world.json("restore", saved.id);
  expect(world.read(open.worktree, "a.txt")).toBe("same\n");
  expect(await world.changed(saved.id)).toEqual(["a.txt", "b.txt"]);
});

test("a fork's git has its commit to itself, and sees no other checkpoint", async () => {
  await using world = await createShellWorld();
  const source = await world.work(commit("a"));
  await world.turn(source.id, "git reset -q --hard HEAD~; echo LATER > b.txt");
  world.collectGarbage();
  const fork = await world.json("fork", source.id, "1");
  const { said } = await world.turn(
    fork.id,
    "git fsck --no-dangling; git cat-file --batch-all-objects --batch | grep -a -e ^a$ -e LATER",
  );
  expect(said).not.toContain("LATER");
  expect(world.git("-C", fork.worktree, "show", "HEAD:a.txt")).toBe("a");
});

test("an open session keeps history that the user has dropped, also after an expiry", async () => {
  await using world = await createShellWorld();
  world.commit({ "dropped.txt": "dropped\n" });
  const [open, expired] = [await world.work("echo a > a.txt"), await world.work("echo b > b.txt")];
  await world.json("discard", expired.id);
  world.git("reset", "--quiet", "--hard", "HEAD~");
  world.git("update-ref", "-d", `refs/heads/${open.branch}`);
  world.collectGarbage();
  await expire(world, expired.id);
  await world.json("daemon", "stop");
  expect(world.git("-C", open.worktree, "show", "HEAD:dropped.txt")).toBe("dropped");
});

test("expiry takes the log's text out of the database and its backup", async () => {
  await using world = await createShellWorld();
  const { id } = await world.task("job=a private-words", "--title", "work");
  await world.json("discard", id);
  const holders = () =>
    [...new Bun.Glob("**/codiva.db*").scanSync(world.codivaHome)].filter((file) =>
      readFileSync(join(world.codivaHome, file)).includes("private-words"),
    );
  expect(holders()).not.toEqual([]);
  await expire(world, id);
  await world.json("daemon", "stop");
  expect(holders()).toEqual([]);
});
