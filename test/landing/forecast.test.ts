import { expect, test } from "bun:test";
import { numbered, openDesk } from "./desk.ts";

const LOG_MERGE_TREE = 'case "$*" in *merge-tree*) tee -a "$ROOT/pairs" | "$GIT" "$@"; exit ;; esac';

test("rows name the session or base that they would conflict with, and the files", async () => {
  await using desk = await openDesk({ files: { "a.txt": numbered(40) }, beforeGit: LOG_MERGE_TREE });
  const { world, client } = desk;
  world.git("switch", "--quiet", "--create", "release/next");
  const [apart, far, one] = await Promise.all([
    desk.session("Apart", { "b.txt": "b\n" }),
    desk.session("Far", { "a.txt": numbered(40, { 38: "far" }) }),
    desk.session("One", { "a.txt": numbered(40, { 2: "one" }) }),
  ]);
  const two = await desk.session("Two", { "a.txt": numbered(40, { 2: "two" }), "c.txt": "c\n" });
  expect((await desk.sees(two, (row) => row.conflicts.length)).conflicts).toEqual([
    { sessionId: one.id, files: ["a.txt"] },
  ]);
  const flagged = () => Promise.all([apart, far, one].map(async (session) => (await desk.row(session)).conflictsWith));
  expect(await flagged()).toEqual([[], [], [two.id]]);

  await desk.turn(far);
  await client.call("workspace.discard", { id: two.id });
  await desk.sees(one, (row) => row.conflicts.length === 0);
  // The three that share a file, each pair once.
  expect(world.read(world.root, "pairs").trim().split("\n")).toHaveLength(3);

  world.git("pack-refs", "--all");
  world.commit({ "a.txt": numbered(40, { 38: "by hand" }) });
  expect((await desk.sees(far, (row) => row.conflicts.length)).conflicts).toEqual([
    { sessionId: null, files: ["a.txt"] },
  ]);
  const late = await desk.session("Late", { "a.txt": numbered(40, { 20: "late", 38: "by hand" }), "b.txt/inner": "" });
  expect((await desk.sees(late, (row) => row.conflicts.length)).conflictsWith).toEqual([apart.id]);

  await world.killDaemon();
  await desk.reconnect();
  // A plain read starts nothing, but a client that waits does.
  await desk.settled(one.id);
  await desk.sees(one, (row) => row.conflicts.length === 0);
  world.commit({ "a.txt": numbered(40, { 2: "by hand", 38: "by hand" }) });
  await desk.sees(one, (row) => row.conflicts[0]?.sessionId === null);
});

test("the racers of one race are not compared with each other", async () => {
  await using desk = await openDesk();
  const racers = await desk.client.call("race.start", { prompt: "deltas=0", agents: ["load", "load"] });
  for (const { id } of racers) await desk.turn(await desk.settled(id), { "README.md": `${id}\n` });
  const other = await desk.session("Other", { "README.md": "other\n" });
  await desk.sees(other, (row) => row.conflictsWith.length === 2);
  for (const racer of racers) expect((await desk.row(racer)).conflictsWith).toEqual([other.id]);
});

test("with a git that is too old to try a merge, a task is refused with the cure", async () => {
  await using desk = await openDesk({ beforeGit: 'case "$*" in *--version) echo git version 2.38.5; exit ;; esac' });
  expect((await desk.world.codiva("new", "Add a cart")).stderr).toContain("Install git 2.39 or later");
  expect(await desk.world.json("ls")).toEqual([]);
});

test("a session from before cannot be merged with such a git, since nothing would guard the base", async () => {
  await using desk = await openDesk({ beforeGit: 'case "$*" in *merge-tree*) exit 129 ;; esac' });
  const { id } = await desk.session("Mine", { "a.txt": "a\n" });
  desk.world.commit({ "b.txt": "b\n" });
  const { stdout, stderr } = await desk.world.codiva("merge", id);
  expect(stdout + stderr).toContain("Install git 2.39 or later");
});
