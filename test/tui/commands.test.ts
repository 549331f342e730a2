import { expect, test } from "bun:test";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { line, openSelected, PNG } from "./screen.ts";

test("trust, verify and its repair, sync, remove and restore, each refused in the app's own terms", async () => {
  const files = {
    ".codiva/config.json": JSON.stringify({ verify: "test ! -e bad.txt || { echo '[[sh rm bad.txt]]'; false; }" }),
  };
  await using world = await createWorld({ config: { agent: "codex" }, files });
  const app = await world.launch();
  await app.command("/trust", { confirm: "test ! -e bad.txt" });
  await app.sees("This repository is trusted");

  await app.submit("[[title Cart]] [[sh touch bad.txt cart.js]] [[hold cart]]");
  await world.model.holding("cart");
  await app.sees(line("Cart  ", "Running"));
  const [{ id, worktree }] = await world.json("ls");
  await app.command("/sync");
  await app.sees("Session “Cart” is busy. Wait for it, or stop it with: /stop");
  expect((await world.codiva("sync", id)).stderr).toContain(`codiva stop ${id}`);
  world.model.release("cart");
  await app.sees(line("Cart", "verify failed"));
  await app.command("/verify");
  await app.sees("verify failed with exit code 1");
  await app.command("/fix-verify");
  await app.sees(line("Cart", "Completed", "verify passed"));

  world.commit({ "base.txt": "moved\n" });
  await app.command("/sync");
  await app.sees("Brought in main");
  expect(world.read(worktree, "base.txt")).toBe("moved\n");

  await app.command("/remove", { confirm: "Remove “Cart” from the list?" });
  await app.sees("No sessions yet");
  await app.command(`/restore ${id}`);
  await app.sees("Restored “Cart”");
  expect(world.exists(worktree, "cart.js")).toBe(true);
});

test("/steer, /after and /race take images, as the plain input does", async () => {
  await using world = await createWorld({ config: { agent: "codex" }, files: { "shot.png": PNG } });
  const imagesOf = async (id: string) => (await world.log(id)).findLast(({ kind }) => kind === "user").images;
  const app = await world.launch();
  await app.submit("Paint [[hold paint]]");
  await world.model.holding("paint");
  await openSelected(app);
  await app.submit("/steer like ./shot.png [[say Steered.]]");
  await app.sees("[1 image]");
  world.model.release("paint");
  await app.sees(/^Steered\./m);

  await app.submit("/after then ./shot.png");
  await app.command("/exit");
  await app.sees(line("then ./shot.png", "Queued", "Waiting for “Paint"));
  await app.submit("/race codex,codex copy ./shot.png");
  await app.sees("2 agents are racing");
  const sessions = await world.json("ls");
  expect(await Promise.all(sessions.map(async ({ id }) => (await imagesOf(id))?.length))).toEqual([1, 1, 1, 1]);
});

test("/plan-first and /with-effort start a task with that choice", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  const app = await world.launch();
  await app.command("/with-effort low [[title Quick]] [[say Done.]]");
  await app.sees(line("Quick", "Completed"));
  await app.command("/plan-first [[title Careful]] [[say Add a cart.]]");
  await app.sees("Careful");
  const choices = await until(async () => {
    const sessions = await world.json("ls");
    return sessions.length === 2 && sessions.map(({ effort, planning }) => ({ effort, planning }));
  });
  expect(choices).toContainEqual({ effort: "low", planning: false });
  expect(choices).toContainEqual({ effort: null, planning: true });
}, 120_000);

test("/on sends one task to a place, or all that follow", async () => {
  await using world = await createWorld({ config: { hosts: { box: ["false"], spare: ["false"] } } });
  const app = await world.launch();
  await app.command("/on spare First");
  await app.sees(line("First", "@spare"));
  await app.command("/on box");
  await app.sees("New tasks run on: box");
  await app.submit("Second");
  await app.sees(line("Second", "@box"));
});
