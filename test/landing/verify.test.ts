import { expect, test } from "bun:test";
import { join } from "node:path";
import { Slots } from "../../src/features/verify/slots.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { openDesk, refusalOf } from "./desk.ts";

const AT_MOST_ONE_ITEM = `const count = require("fs").readdirSync("items").length - 1;
console.log(count + " items");
process.exit(count > 1 ? 3 : 0);`;

test("two sessions that pass alone and fail together: the first lands, and the base stays green", async () => {
  await using desk = await openDesk({
    files: { ".gitignore": "node_modules/\nbuild/\n", "items/.keep": "" },
    config: {
      setup: 'mkdir -p build && echo "$CODIVA_PORT" > build/port',
      verify: 'grep -qx "$CODIVA_PORT" build/port && node node_modules/check/index.js',
    },
  });
  const { world, client } = desk;
  world.write("node_modules/check/index.js", AT_MOST_ONE_ITEM);
  const [first, second] = await Promise.all([
    desk.session("A", { "items/a": "" }),
    desk.session("B", { "items/b": "" }),
  ]);
  for (const session of [first, second])
    expect((await desk.sees(session, (row) => row.verify && row.verify !== "running")).verify).toBe("passed");

  const [landed, stopped] = await client.call("landing.merge", { ids: [first.id, second.id] });
  expect(landed?.row.status).toBe("merged");
  expect(stopped).toMatchObject({
    ok: false,
    output: "2 items\n",
    row: { status: "completed", verify: "failed", error: { code: "landingVerifyFailed" } },
  });
  expect((await world.run(["node", "node_modules/check/index.js"])).code).toBe(0);

  await client.call("landing.sendFailure", { id: second.id });
  expect(await desk.lastSent(second)).toMatch(/merging this branch into main[\s\S]*2 items/);
});

test("verify runs once for each tree, goes stale, and runs again when the base moves under it", async () => {
  const verify =
    'echo run >> "$ROOT/runs"; [ ! -f "$ROOT/once" ] || { sh "$ROOT/once"; rm "$ROOT/once"; }; ! grep bad a.txt';
  await using desk = await openDesk({ files: { "a.txt": "a\n" }, config: { verify, mode: "full" } });
  const { world, client } = desk;
  const runs = () => world.read(world.root, "runs").split("\n").length - 1;
  const session = await desk.session("Checked");
  const { id } = session;
  expect(session.verify).toBeNull();
  expect(await refusalOf(client.call("landing.sendFailure", { id }))).toBe("verifyNoFailure");

  await desk.turn(session, { "a.txt": "bad\n" });
  await desk.sees(session, (row) => row.verify === "failed");
  const looks = [
    () => world.json("ls"),
    () => world.json("show", id),
    () => client.call("landing.preview", { id }),
    () => client.call("review.changes", { id }),
  ];
  const app = await world.launch({ env: { EDITOR: "true" } });
  await app.sees("Checked");
  looks.push(async () => {
    await app.command("/edit");
    await desk.sees(session, (row) => row.verify === "stale");
  });
  for (const look of looks) {
    desk.write(session, { "a.txt": "bad\n" });
    expect(await client.call("workspace.refresh", { ids: [id] })).toMatchObject([{ verify: "failed" }]);
    desk.write(session, { "a.txt": "good\n" });
    await look();
    expect((await desk.row(session)).verify).toBe("stale");
  }
  expect(await client.call("landing.verify", { id })).toMatchObject({ ok: true, row: { verify: "passed" } });
  await desk.turn(session);
  expect((await desk.merge(session)).ok).toBe(true);
  expect(runs()).toBe(2);

  await client.call("workspace.undo", {});
  world.commit({ "b.txt": "b\n" });
  world.write(
    join(world.root, "once"),
    'cd "$CODIVA_ROOT" && echo c > c.txt && git add c.txt && git commit -qm Meanwhile',
  );
  expect((await desk.merge(session)).ok).toBe(true);
  expect(runs()).toBe(4);
  expect(world.git("log", "-1", "--format=%s", "main^")).toBe("Meanwhile");
});

test("a landing sees nothing that the last one left", async () => {
  const verify = 'case "$PWD" in */scratch/*) sh "$ROOT/check";; esac';
  const files = { ".gitignore": ".env\n", "same.txt": "same\n", "spoilt.txt": "good\n", "gone.txt": "" };
  await using desk = await openDesk({ files, config: { verify, mode: "full" } });
  const { world } = desk;
  world.write(".env", "checkout\n");
  const [first, second] = [await desk.session("A", { a: "" }), await desk.session("B", { b: "", ".env": "second\n" })];
  desk.remove("gone.txt");
  world.commit({});

  world.write(join(world.root, "check"), "echo evil > spoilt.txt; touch litter; git init -q nested");
  expect((await desk.merge(first)).ok).toBe(true);
  world.write(join(world.root, "check"), "LC_ALL=C ls -A; cat spoilt.txt .env; git status --short; exit 1");
  expect((await desk.merge(second)).output).toBe(".env\n.git\n.gitignore\na\nb\nsame.txt\nspoilt.txt\ngood\nsecond\n");
});

test("a rewind and a discard first end a run that is writing in the worktree", async () => {
  const verify = 'trap "" TERM; while mkdir -p "$CODIVA_WORKTREE/out/$((n+=1))"; do touch "$ROOT/started"; done';
  await using desk = await openDesk({ files: { ".gitignore": "out/\n" }, config: { verify, mode: "full" } });
  const { world, client } = desk;
  const session = await desk.session("Busy", { "a.txt": "a\n" });
  const { id, worktree } = session;
  await until(() => world.exists(world.root, "started"));
  expect((await client.call("workspace.rewind", { id, turn: 0 })).verify).toBe("stale");
  desk.remove(world.root, "started");
  await desk.turn(session, { "a.txt": "b\n" });
  await until(() => world.exists(world.root, "started"));
  expect((await client.call("workspace.discard", { id })).row).toMatchObject({ status: "discarded", verify: "stale" });
  expect(world.exists(worktree)).toBe(false);

  await client.call("workspace.restore", { id });
  await desk.turn(session, { "a.txt": "c\n" });
  await client.call("workspace.discard", { id });
  expect(world.exists(worktree)).toBe(false);
});

test("a run is bounded, gives way to a turn or a stop, and is taken up again after a crash", async () => {
  const verify = 'touch "$ROOT/started"; [ ! -f "$ROOT/slow" ] || sleep 100';
  await using desk = await openDesk({ config: { verify, mode: "full" } });
  const { world } = desk;
  const started = async () => {
    await until(() => world.exists(world.root, "started"));
    desk.remove(world.root, "started");
  };
  world.write(join(world.root, "slow"), "");
  const session = await desk.session("Slow", { "a.txt": "a\n" });
  const { id } = session;
  await started();
  await desk.turn(session, { "a.txt": "b\n" });
  await started();

  await world.killDaemon();
  desk.remove(world.root, "slow");
  await desk.reconnect();
  await desk.settled(id);
  expect((await desk.sees(session, (row) => row.verify === "passed")).note).toBeNull();
  await started();

  world.write(join(world.root, "slow"), "");
  const before = world.commit({ "b.txt": "b\n" });
  const merging = desk.merge(session);
  await started();
  expect(await refusalOf(desk.client.call("session.send", { id, text: "more" }))).toBe("sessionLanding");
  expect(await refusalOf(desk.client.call("workspace.discard", { id }))).toBe("sessionLanding");
  await desk.client.call("session.stop", { id });
  expect(await merging).toMatchObject({ notice: { code: "landingCancelled" }, row: { landing: null, error: null } });

  await world.json("config", "set", "scriptTimeoutSeconds", "1");
  expect((await desk.merge(session)).notice.code).toBe("verifyTimedOut");
  expect(world.git("rev-parse", "main")).toBe(before);
});

requires("bwrap")("verify and the landing's setup reach no further than the agent", async () => {
  await using desk = await openDesk({
    files: { ".gitignore": "*.out\n", "check.sh": "true\n" },
    config: { setup: "sh check.sh", verify: "sh check.sh", networkAccess: false },
  });
  const { world } = desk;
  const check = `set -e
    echo inside > inside.out; mktemp; git status --short
    if echo outside > "$CODIVA_ROOT/outside.out"; then exit 4; fi
    if git branch made-by-check; then exit 5; fi
    if node -e 'fetch("${world.model.url}")' 2> /dev/null; then exit 6; fi\n`;
  const session = await desk.session("Reach", { "check.sh": check });
  expect((await desk.sees(session, (row) => row.verify && row.verify !== "running")).verify).toBe("passed");
  expect(world.git("-C", session.worktree, "status", "--short", "--ignored")).toBe(" M check.sh\n!! inside.out");
  world.commit({ "b.txt": "b\n" });
  expect(await desk.merge(session)).toMatchObject({ ok: true });
  expect(world.exists("outside.out")).toBe(false);
});

requires("linux")("where no sandbox works and the user has agreed, verify runs and the log says so", async () => {
  await using desk = await openDesk({ config: { verify: "test -f a.txt", withoutSandbox: "scripts" }, beforeGit: ":" });
  desk.script(join(desk.world.root, "wrapper/bwrap"), "exit 1");
  const session = await desk.session("Bare", { "a.txt": "a\n" });
  await desk.sees(session, (row) => row.verify === "passed");
  expect((await desk.world.codiva("log", session.id)).stdout).toContain("without a sandbox");
});

test("only so many run at once, and one that gives up waiting takes no slot", async () => {
  const slots = new Slots(2);
  const gate = Promise.withResolvers<void>();
  const begun: number[] = [];
  const aborts = [0, 1, 2, 3].map(() => new AbortController());
  const runs = aborts.map(({ signal }, index) =>
    slots.run(signal, () => {
      begun.push(index);
      return gate.promise;
    }),
  );
  aborts[2]?.abort(new Error("gave up"));
  await expect(runs[2]).rejects.toThrow("gave up");
  expect(begun).toEqual([0, 1]);
  gate.resolve();
  await runs[3];
  expect(begun).toEqual([0, 1, 3]);
});
