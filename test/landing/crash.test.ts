import { expect, test } from "bun:test";
import { join } from "node:path";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { namesIn } from "../../src/platform/files.ts";
import { isAlive } from "../support/processes.ts";
import { until } from "../support/until.ts";
import { openDesk } from "./desk.ts";

/** Kills the daemon at the git call that $ROOT/trap names: in its place, as it starts, or once it is done. */
const KILL_AT_TRAP = `
if [ -f "$ROOT/trap" ]; then
  read -r when words < "$ROOT/trap"
  case "$PWD $*" in $words)
    rm "$ROOT/trap"
    [ "$when" = after ] && "$GIT" "$@"
    # As if git had written the files and the index, and died with the machine before it moved the ref.
    [ "$when" = midway ] && for word; do case $word in *[!0-9a-f]*) ;; *) "$GIT" read-tree -m -u HEAD "$word" ;; esac; done
    kill -s KILL $PPID
    [ "$when" = during ] || exit 1
  esac
fi`;

const BEFORE_THE_MOVE = [
  "after * commit *",
  "after */scratch/* reset *",
  // Any command that merges or commits in the scratch repository.
  "after */scratch/* merge.autoStash=false *",
  "verify",
  "before * --ff-only *",
  "midway * --ff-only *",
];
const AFTER_THE_MOVE = ["during * --ff-only *", "after * --ff-only *", "after * update-ref --no-deref -d *"];

test.each(MERGE_STRATEGIES)(
  "%s leaves the base wholly before or after, wherever the daemon is killed",
  async (strategy) => {
    await using desk = await openDesk({
      files: { "a.txt": "a\n", "gone.txt": "g\n", "mine.txt": "m\n" },
      beforeGit: KILL_AT_TRAP,
    });
    const { world } = desk;
    const session = await desk.session("Crash", {}, { mode: "full" });
    desk.write(session, { "a.txt": "A\n", "new.txt": "N\n" });
    desk.remove(session.worktree, "gone.txt");
    const before = world.commit({ "later.txt": "later\n" });
    world.write("mine.txt", "edited\n");
    const config = JSON.parse(world.read(world.codivaHome, "config.json"));

    const crashAt = async (step: string) => {
      const { pid } = await desk.client.call("daemon.status", {});
      const verify = step === "verify" ? `kill -s KILL ${pid}; sleep 60` : undefined;
      world.configure({ ...config, verify });
      if (!verify) world.write(join(world.root, "trap"), `${step}\n`);
      await expect(desk.merge(session, strategy)).rejects.toThrow();
      await until(() => !isAlive(pid));
      await desk.reconnect();
      const row = await desk.sees(session, ({ landing }) => landing === null);
      await until(() => namesIn(join(world.codivaHome, "cache/scratch")).length === 0);
      expect([step, world.git("status", "--short")]).toEqual([step, " M mine.txt"]);
      return row;
    };

    for (const step of BEFORE_THE_MOVE) {
      expect(await crashAt(step)).toMatchObject({
        status: "completed",
        error: { code: "landingInterrupted" },
        note: null,
      });
      expect([step, world.git("rev-parse", "main")]).toEqual([step, before]);
      expect(world.read(session.worktree, "new.txt")).toBe("N\n");
    }
    for (const step of AFTER_THE_MOVE) {
      expect([step, await crashAt(step)]).toMatchObject([step, { status: "merged", worktree: null }]);
      expect(world.git("diff", "--name-status", before, "main")).toBe("M\ta.txt\nD\tgone.txt\nA\tnew.txt");
      await desk.client.call("workspace.undo", {});
      expect(world.git("rev-parse", "main")).toBe(before);
    }
  },
);

test("a checkpoint that failed is taken before the next turn changes the files", async () => {
  const beforeGit = 'case "$*" in *write-tree*) [ ! -f "$ROOT/full" ] || exit 128;; esac';
  await using desk = await openDesk({ beforeGit });
  const { world } = desk;
  const session = await desk.session("Task");
  world.write(join(world.root, "full"), "");
  await desk.turn(session, { "a.txt": "one\n" });
  const turns = async () => (await world.json("checkpoints", session.id)).map(({ turn }) => turn);
  expect(await turns()).toEqual([0, 1]);
  desk.remove(world.root, "full");
  await desk.turn(session);
  expect(await turns()).toEqual([0, 1, 2, 3]);
});

test("a landing that the user rewords before the next daemon starts is finished all the same", async () => {
  await using desk = await openDesk({ beforeGit: KILL_AT_TRAP });
  const session = await desk.session("Task", { "a.txt": "one\n" });
  desk.world.write(join(desk.world.root, "trap"), "after * --ff-only *\n");
  await expect(desk.merge(session)).rejects.toThrow();
  desk.world.git("commit", "--quiet", "--amend", "-m", "In my own words");
  await desk.reconnect();
  expect(await desk.sees(session, ({ landing }) => !landing)).toMatchObject({ status: "merged" });
});

test("the worktree's own git can read a commit that codiva made just before a crash", async () => {
  await using desk = await openDesk({ beforeGit: KILL_AT_TRAP });
  const { world } = desk;
  const session = await desk.session("Task", { "a.txt": "one\n" });
  world.write(join(world.root, "trap"), "after * commit *\n");
  await expect(desk.merge(session)).rejects.toThrow();
  await desk.reconnect();
  await world.json("ls");
  await until(async () => (await world.run(["git", "-C", session.worktree, "show", "HEAD:a.txt"])).stdout === "one\n");
});

test("a commit that the user drops as the base moves stays off it, also if the daemon dies in that move", async () => {
  const drop = '[ -e "$ROOT/dropped" ] || { touch "$ROOT/dropped"; "$GIT" reset -q --hard HEAD~; kill -s KILL $PPID; }';
  await using desk = await openDesk({ beforeGit: `case "$*" in *" merge --ff-only "*) ${drop} ;; esac` });
  const { world } = desk;
  const session = await desk.session("Work", { "a.txt": "a\n" });
  world.commit({ "secret.txt": "SECRET\n" }, "Oops");
  await expect(desk.merge(session)).rejects.toThrow();
  await desk.reconnect();
  expect(await desk.sees(session, ({ landing }) => landing === null)).toMatchObject({ status: "completed" });
  expect((await desk.merge(session)).notice.code).toBe("landed");
  expect(world.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt");
});
