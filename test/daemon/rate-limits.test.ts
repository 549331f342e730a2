import { expect, test } from "bun:test";
import { createWorld } from "../support/world.ts";

const codes = async (world, id) => (await world.log(id)).flatMap(({ notice }) => notice?.code ?? []);

test("by default a limit stops the session, and an agent's id hands the task over", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  expect(await world.task("[[fail 429]]")).toMatchObject({ status: "rate_limited", agent: "codex" });

  world.configure({ agent: "codex", onRateLimit: "claude" });
  const { id } = await world.start("Paint the fence [[fail 429]]");
  expect((await world.status(id, "completed")).agent).toBe("claude");
  expect(await codes(world, id)).toContain("limitHandover");
  expect(world.model.turns().at(-1)).toMatchObject({
    api: "anthropic",
    text: expect.stringContaining("Paint the fence"),
  });
});

test("with no reported reset, waiting says so and spends nothing", async () => {
  await using world = await createWorld({ config: { agent: "codex", onRateLimit: "wait" } });
  const { id, status } = await world.task("[[fail 429]]");
  expect([status, (await codes(world, id)).at(-1)]).toEqual(["rate_limited", "limitResetUnknown"]);
});
