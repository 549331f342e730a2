import { expect, test } from "bun:test";
import { join } from "node:path";
import { cast, VERIFY } from "../pipeline/cast.ts";
import { isAlive } from "../support/processes.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { installCopy } from "./installed.ts";

test("an upgrade lets the running turn finish, queues new ones, and hands them to the new version", async () => {
  await using world = await createWorld({ config: { mode: "full" } });
  const root = join(world.root, "installed");
  installCopy(world, root, { version: "2.0.0" });
  const running = await world.start("[[hold old]] [[say Finished on the old version.]]");
  await world.model.holding("old");
  const oldPid = await world.daemonPid();

  installCopy(world, root, { version: "2.1.0" });
  const waiting = await world.start("[[say Never before its turn.]]", "--after", running.id);
  const { id } = await until(async () => {
    const session = await world.json("new", "[[sh printenv LENT > lent.txt]]", { env: { LENT: "kept" } });
    return (await world.json("show", session.id)).noteCode === "waitingForUpgrade" && session;
  });
  expect(await world.json("daemon", "status")).toMatchObject({ pid: oldPid, version: "2.0.0" });

  world.model.release("old");
  await until(() => !isAlive(oldPid));
  const [old, queued] = await world.json("wait", running.id, id);
  expect([old.status, queued.status]).toEqual(["completed", "completed"]);
  expect(world.read(queued.worktree, "lent.txt")).toBe("kept\n");
  expect((await world.json("daemon", "status")).version).toBe("2.1.0");
  expect((await world.json("show", waiting.id)).status).toBe("queued");
});

test("a task that goes on by itself is repaired and landed across an upgrade, with no client there", async () => {
  const improvise = cast({ failed: "[[sh echo good > a.txt]]" });
  await using world = await createWorld({ config: { agent: "codex", mode: "full", verify: VERIFY }, improvise });
  const root = join(world.root, "installed");
  installCopy(world, root, { version: "2.0.0" });
  const { id } = await world.start("[[hold old]] [[sh echo broken > a.txt]]", "--until", "landed");
  await world.model.holding("old");
  installCopy(world, root, { version: "2.1.0" });
  await until(async () => {
    const later = await world.json("new", "[[say Later.]]");
    return (await world.json("show", later.id)).noteCode === "waitingForUpgrade";
  });

  world.model.release("old");
  await until(() => world.exists("a.txt"));
  expect(await world.json("wait", id)).toMatchObject([{ status: "merged", turns: 2 }]);
  expect((await world.json("daemon", "status")).version).toBe("2.1.0");
});

test("a client of another protocol is told so, and can still stop the daemon", async () => {
  await using world = await createWorld();
  await world.json("ls");
  const root = join(world.root, "installed");
  installCopy(world, root, { version: "9.0.0" });
  const file = join(root, "src/protocol/version.ts");
  world.write(file, world.read(file).replace(/PROTOCOL = \d+/, "PROTOCOL = 999"));
  expect(await world.codiva("ls")).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot speak.*9\.0\.0/) });
  await world.json("daemon", "stop");
  expect(await world.json("ls")).toEqual([]);
});
