import { expect, test } from "bun:test";
import { createPair, withSsh } from "../remote/pair.ts";
import { createLoadWorld } from "../support/load-agent.ts";

// These hosts cannot be reached. Where a task goes is settled before that matters.
const hosts = { box: ["false"], spare: ["false"] };
const placesOf = (rows: { runsOn: string | null }[]) => rows.map(({ runsOn }) => runsOn);

test("--on wins over the setting, and here names this machine", async () => {
  await using world = await createLoadWorld({ config: { hosts, on: "box" } });
  expect((await world.start("one")).runsOn).toBe("box");
  expect((await world.start("two", "--on", "spare")).runsOn).toBe("spare");
  expect((await world.start("three", "--on", "here")).runsOn).toBeNull();
  expect((await world.codiva("ls")).stdout).toMatch(/load +spare +two/);
});

test("a list of tasks, a plan and a race all go where --on says", async () => {
  await using world = await createLoadWorld({
    config: { hosts },
    files: { "list.md": "- a\n- b\n", "plan.md": "- a (task: a)\n- b (after: a)\n" },
  });
  expect(placesOf(await world.json("new", "--on", "box", "--each", "list.md"))).toEqual(["box", "box"]);
  expect(placesOf(await world.json("new", "--on", "box", "--each", "plan.md"))).toEqual(["box", "box"]);
  expect(placesOf(await world.json("race", "--on", "box", "--agents", "load,load", "c"))).toEqual(["box", "box"]);
});

test("an unknown place is refused with the names that there are, which Tab also offers", async () => {
  await using world = await createLoadWorld({ config: { hosts, pools: { cluster: {} } } });
  const { stderr } = await world.codiva("new", "--on", "bx", "a task");
  expect(stderr).toContain("There is no host or pool named bx (there are: box, spare, cluster)");
  expect(await world.json("ls")).toEqual([]);
  expect((await world.codiva("__complete", "new", "--on", "")).stdout).toBe("here\t\nbox\t\nspare\t\ncluster\t\n");
});

test("a clone cannot send tasks elsewhere", async () => {
  const wishes = { on: "box", overflow: "box", pools: { cluster: {} } };
  await using world = await createLoadWorld({
    config: { hosts },
    files: { ".codiva/config.json": JSON.stringify(wishes) },
  });
  const { stdout, stderr } = await world.codiva("new", "--json", "a task");
  expect(JSON.parse(stdout).runsOn).toBeNull();
  for (const key of Object.keys(wishes)) expect(stderr).toContain(`a repository cannot set ${key}`);
});

test("the overflow takes what would queue here, as far as it has room, but not what must run here", async () => {
  // This one never answers, so that its task stays.
  const box = ["sh", "-c", "exec cat >/dev/null"];
  await using world = await createLoadWorld({ config: { hosts: { box }, overflow: "box", maxRunning: 1 } });
  await world.status((await world.start("fills this machine")).id, "running");
  await world.start("stays", "--on", "here");
  await world.start("goes");
  await world.start("waits for either");
  expect(placesOf(await world.json("ls"))).toEqual([null, null, "box", null]);
});

withSsh("while this machine stays full, waiting tasks pass through the overflow one after another", async () => {
  await using pair = await createPair({ config: { agent: "codex", overflow: "box", maxRunning: 1 } });
  const { here, there } = pair;
  await here.start("[[hold here]]");
  await here.model.holding("here");
  const first = await here.start("[[hold there]]");
  await there.model.holding("there");
  const second = await here.start("[[say Done.]]");
  expect(second.runsOn).toBeNull();
  there.model.release("there");
  for (const { id } of [first, second])
    expect(await here.wait(id)).toMatchObject({ status: "completed", runsOn: "box" });
});
