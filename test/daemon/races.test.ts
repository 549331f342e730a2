import { expect, test } from "bun:test";
import { createWorld } from "../support/world.ts";

test("a race of Claude, Codex and Grok is compared, picked, unpicked and landed", async () => {
  await using world = await createWorld({ config: { mode: "full" } });
  const prompt = "[[sh echo $CODIVA_SESSION > winner.txt]] [[say My entry.]]";
  const ids = (await world.json("race", "--agents", "claude,codex,grok:grok-4.6", prompt)).map(({ id }) => id);
  const racers = await world.json("wait", ...ids);
  expect(racers.map(({ agent, status, conflictsWith }) => [agent, status, conflictsWith])).toEqual([
    ["claude", "completed", []],
    ["codex", "completed", []],
    ["grok", "completed", []],
  ]);
  expect(racers[2].model).toBe("grok-4.6");

  const client = await world.connect();
  for (const racer of await client.call("race.compare", { id: ids[0] })) {
    expect(racer).toMatchObject({ files: ["winner.txt"], finalMessage: "My entry." });
  }

  await world.json("pick", ids[0]);
  await world.json("undo");
  expect((await client.call("race.compare", { id: ids[0] })).map(({ row }) => row.id)).toEqual(ids);

  await world.json("pick", ids[1]);
  await world.json("merge", ids[1]);
  expect((await world.json("ls", "--all")).map(({ status }) => status)).toEqual(["discarded", "merged", "discarded"]);
  expect(world.read("winner.txt")).toBe(`${ids[1]}\n`);
});

test("a race with an unknown agent starts nobody", async () => {
  await using world = await createWorld();
  expect((await world.codiva("race", "--agents", "claude,nobody", "Hello")).code).toBe(1);
  expect(await world.json("ls")).toEqual([]);
});

test.each(["claude", "codex", "grok"])(
  "a fork of %s has the files and the conversation of its checkpoint",
  async (agent) => {
    await using world = await createWorld({ config: { mode: "full", agent } });
    const { id } = await world.task("The word is kestrel [[write one.txt 1]]");
    await world.json("send", id, "The word is now merlin [[write two.txt 2]]");
    const source = await world.wait(id);

    const fork = await world.json("fork", id, "1");
    expect([world.exists(fork.worktree, "one.txt"), world.exists(fork.worktree, "two.txt")]).toEqual([true, false]);
    await world.json("send", fork.id, "Go another way [[sh echo 3 > three.txt]]");
    expect((await world.wait(fork.id)).status).toBe("completed");
    const [{ text }] = world.model.turns("Go another way");
    expect([text.includes("kestrel"), text.includes("merlin")]).toEqual([true, false]);
    expect([world.exists(fork.worktree, "three.txt"), world.exists(source.worktree, "three.txt")]).toEqual([
      true,
      false,
    ]);
  },
);
