import { expect, test } from "bun:test";
import { createLoadWorld } from "../support/load-agent.ts";
import { createWorld } from "../support/world.ts";
import { line, openSelected } from "./screen.ts";

test("permissions: the whole command, no stolen keys, no click that confirms, reasons and rules", async () => {
  await using world = await createWorld({ config: { agent: "claude" } });
  const app = await world.launch({ cols: 80, rows: 24 });
  app.press("shift+tab");
  await app.sees("New tasks run in confirm");
  const long = `touch ${Array.from({ length: 250 }, (_, index) => `file${index}`).join(" ")} THE-TAIL`;
  await app.submit(
    `Job [[hold start]] [[sh ${long}]] [[sh touch kept]] [[sh touch again]] [[sh mkdir last]] [[say Over.]]`,
  );
  await openSelected(app);
  await world.model.holding("start");
  app.type("I am t");
  await app.sees("❯ I am t");
  world.model.release("start");
  await app.sees("Run this command?");
  app.type("yping 1");
  await app.sees("❯ I am typing 1");

  app.press("tab");
  await app.sees("❯ 1. Allow once");
  await app.sees(/line \d+ of \d+/);
  expect(app.lines()[0]).toContain("Job");
  app.press("pagedown", "pagedown", "pagedown", "pagedown");
  await app.sees(/^┃ +file.*THE-TAIL +┃$/m);
  app.press("tab");
  await app.sees("─ log ");
  app.press("tab");
  await app.sees("❯ 1. Allow once");
  app.click("3. Deny, and say why");
  app.click("3. Deny, and say why");
  await app.sees("❯ 3. Deny, and say why");
  expect((await world.json("ls"))[0].pending.text).toContain("THE-TAIL");
  app.press("enter");
  await app.sees(/❯ 3\. Deny, and say why[\s\S]*What should the agent do instead\?[\s\S]*^Enter deny/m);
  await app.submit("Too many files");

  await app.sees(/Run this command\?.*\n[│┃] +touch kept/);
  expect(world.model.turns("Job").at(-1)?.text).toContain("Too many files");
  await app.sees(/[›❯] 1. Allow once/);
  if (!app.screen().includes("❯ 1. Allow once")) app.press("tab");
  await app.sees("4. Always allow in this repository");
  app.press("4");
  await app.sees(/Run this command\?.*\n[│┃] +(mkdir last|touch again)/);

  app.press("escape");
  await app.sees("Needs you");
  app.press("enter");
  await app.seesNo("Needs you");
  await app.sees("codiva/job");
  app.press("ctrl+c");
  await app.sees("Interrupted");
  await app.sees("❯ I am typing 1");
  app.press("ctrl+u");
  const [{ worktree }] = await world.json("ls");
  expect(["file0", "kept", "last"].map((name) => world.exists(worktree, name))).toEqual([false, true, false]);

  await app.submit("/rules");
  await app.sees("1. touch");
  app.press("1");
  await app.sees("Revoke this rule?");
  app.press("y");
  await app.sees("Revoked");
  expect(await world.json("rules")).toEqual([]);
});

test("a question in parts on a 40x10 terminal, with answers that survive leaving it", async () => {
  await using world = await createWorld({ config: { agent: "claude" } });
  await world.task("Plan [[ask Which database?|Postgres|SQLite;;*Which extras?|Cache|Search|Mail]] [[say Fine.]]");
  const app = await world.launch({ cols: 40, rows: 10 });
  await app.sees(/Which database\?\n.*1\. Postgres/);
  app.press("tab");
  await app.sees(/Which database\?\s+❯ 1\. Postgres +Choose Postgres *\n +2\. SQLite/);
  expect(app.screen()).not.toContain("codiva");
  await app.submit("DuckDB");
  await app.sees("Which extras?");
  app.type("\u3000");
  await app.sees("[x] Cache");

  app.press("tab", "enter");
  await app.sees(/^Plan/);
  await app.sees(/❯ 1\. \[x\] Cache/);
  app.press("3", "enter");
  await app.sees(/^Fine\./m);
  const sent = world.model.turns("Plan").at(-1)?.text;
  expect(sent).toMatch(/Which database\?[^\n]{1,10}DuckDB/);
  expect(sent).toMatch(/Which extras\?[^\n]{1,10}Cache, Mail/);
});

test("trust is asked for with the code, and modes show as they are in force", async () => {
  const files = { ".codiva/config.json": '{"setup": "echo prepared > prepared.txt"}' };
  await using world = await createLoadWorld({ files });
  const app = await world.launch();
  await app.submit("my task");
  await app.sees("Trust this repository?");
  await app.sees("echo prepared > prepared.txt");
  app.type("say yes");
  await app.sees("❯ say yes");
  app.press("ctrl+u", "tab", "enter");
  await app.sees("❯ my task");
  expect(await world.json("ls")).toEqual([]);

  // The question comes after the next task was begun, so it waits.
  app.type("\ryet another");
  await app.sees(line("Trust this repository?", "Tab to answer"));
  app.type(" y");
  await app.sees("❯ yet another y");
  app.press("tab", "y");
  await app.sees(line("my task", "Running"));
  app.press("ctrl+c", "shift+tab");
  await app.sees("and so now does 1 running session");
  const [{ id, mode, nextMode }] = await world.json("ls");
  expect(nextMode ?? mode).toBe("confirm");

  await openSelected(app);
  await app.command("/stop");
  await app.sees("Interrupted");
  await app.command("/mode full", { confirm: "no sandbox and no permission requests?" });
  await world.status(id, (row) => (row.nextMode ?? row.mode) === "full");
  app.press("ctrl+r");
  await app.sees("FULL: no sandbox");
  app.press("escape");
  await app.sees(line("my task", "FULL"));
});
