import { expect, test } from "bun:test";
import { createLoadWorld } from "../support/load-agent.ts";
import { until } from "../support/until.ts";
import { line, pointedAt, seed } from "./screen.ts";

const diff = { files: 2, added: 40, removed: 3 };

test("the header, the groups, the columns as the terminal shrinks, and the filter", async () => {
  await using world = await createLoadWorld();
  seed(world, [
    {
      title: "Add a cart",
      diff,
      activity: "The cart is in",
      costUsd: 1.25,
      activeMs: 65_000,
      agent: "claude",
      unread: true,
    },
    {
      title: "Broken build",
      status: "failed",
      problems: { turn: { code: "unexpected", params: { message: "boom" } } },
    },
    { title: "Old question", activity: "Nothing to change" },
    { title: "Expired", status: "needs_login" },
  ]);
  const app = await world.launch();
  let title = "";
  app.emulator.onTitleChange((text) => {
    title = text;
  });
  await app.sees(
    /Needs you 2.*\n.*Broken build.*Failed.*boom.*\n.*Expired.*\n.*\n.*Ready 1.*\n.*\n.*\n.*Done 1.*\n.*Old question/,
  );
  await app.sees(line("• Add a cart", "Completed", "The cart is in", "claude", "+40 -3", "16m"));
  await app.sees(line("codiva", "main", "repo", "4 sessions"));
  await until(() => title === "(2) codiva" || app.raw().includes("(2) codiva"));
  world.git("switch", "--quiet", "--create", "feature");
  await app.sees(line("codiva", "feature"));

  app.resize(80, 24);
  await app.seesNo(line("Add a cart", "+40 -3"));
  await app.sees(line("Add a cart", "✓", "The cart is in", "claude"));
  app.resize(40, 10);
  await app.sees(/^Needs you 2/);
  await app.sees(/Add a cart +✓ Completed *$/m);
  app.resize(120, 40);

  app.press("tab", "f");
  app.type("status:fail");
  await app.seesNo("Add a cart");
  await app.sees("Broken build");
  app.press("ctrl+u");
  app.type("ＣＬＡＵＤＥ");
  await app.seesNo("Broken build");
  app.press("enter");
  await app.sees(pointedAt("Add a cart"));
  await app.sees("4 sessions");
  app.press("ctrl+t");
  await app.sees(pointedAt("Broken build"));
  app.press("f");
  await app.submit("cart");
  await app.seesNo("Broken build");
  app.press("escape");
  await app.sees("Broken build");

  app.press("e");
  await app.sees("New title");
  app.press("ctrl+u");
  await app.submit("カートを追加");
  await app.sees(pointedAt("カートを追加"));
  app.press("n");
  await app.sees(pointedAt("Broken build"));
  app.press("n");
  await app.sees(pointedAt("Expired"));
  await app.sees("/login load, then Ctrl+R resumes.");

  app.press("ctrl+a");
  await app.sees("Resume 1 stopped session?");
  await app.sees("1 of them needs a login");
  app.press("n", "tab");
  app.type("tail");
  app.press("ctrl+a");
  app.type("head ");
  await app.sees("❯ head tail");
  expect(app.screen()).not.toContain("Resume 1");
});

test("the list scrolls through a thousand sessions", async () => {
  await using world = await createLoadWorld();
  seed(
    world,
    Array.from({ length: 1000 }, (_, index) => ({
      title: `Task ${index + 1}.`,
      diff,
      ...(index === 0 && { status: "failed" }),
    })),
  );
  const app = await world.launch();
  await app.sees("1000 sessions");
  app.press("tab", "end");
  await app.sees(pointedAt("Task 1000."));
  await app.sees("1 waiting");
  app.press("pageup", "pageup");
  await app.seesNo("Task 1000.");
  app.press("home", "down");
  await app.sees(pointedAt("Task 2."));
  await app.sees("2/1000");
  app.mouse("wheelDown", { x: 10, y: 10 });
  await app.seesNo("Task 1.");
  app.click("Task 12.");
  await app.sees(pointedAt("Task 12."));
});

test("the queue, a selection that follows its session, and a reply from the list", async () => {
  await using world = await createLoadWorld({ config: { maxRunning: 1 } });
  const app = await world.launch();
  await app.submit("first");
  await app.sees(line("first", "Running"));
  await app.submit("second deltas=1");
  await app.sees(line("second", "Queued #1"));
  await app.submit("third burst=1 deltas=0");
  await app.sees(line("third", "Queued #2"));
  app.press("tab", "b");
  await app.sees(/third.*Queued #1.*\n.*second.*Queued #2/);
  app.press("down", "s");
  await app.sees("Stop “second");
  app.press("y");
  await app.sees(/Stopped 1.*\n.*second.*Interrupted/);
  await app.sees(pointedAt("second"));
  app.press("home", "s");
  await app.sees("Stop “first");
  app.press("enter");
  await app.sees(line("first", "Interrupted"));
  await app.sees(line("• third", "Completed"));

  app.press("home", "space");
  await app.sees("I read module 0");
  await app.seesNo("• third");
  await app.submit("again burst=2 deltas=0");
  await app.sees("I read module 1");
  await app.sees("Stopped 2");
  app.press("escape");
  await app.sees("Describe a task");

  app.click("first  ");
  app.press("r");
  await app.sees(line("first", "Running"));
  app.press("q");
  await app.sees("1 agent is still working");
  expect(await app.exited).toBe(0);
});

test("marked rows land together, and giving up work names it and can be undone", async () => {
  await using world = await createLoadWorld({ config: { verify: "test ! -e bad.txt" } });
  const client = await world.connect();
  const task = async (title: string, file?: string) => {
    const { id } = await client.call("session.create", { prompt: "deltas=1", title });
    const [row] = await client.call("session.wait", { ids: [id] });
    if (!file) return row;
    world.write(`${row?.worktree}/${file}`, `${title}\n`);
    await client.call("session.send", { id, text: "deltas=1" });
    return (await client.call("session.wait", { ids: [id] }))[0];
  };
  await task("one", "one.txt");
  await task("two", "two.txt");
  await task("rival", "one.txt");
  const bad = await task("bad", "bad.txt");
  await task("idle");
  const app = await world.launch();
  await app.sees("would conflict with “rival”: one.txt");
  await app.sees(line("one", "verify passed"));
  await app.sees(line("bad", "! Blocked", "verify failed"));

  app.press("tab", "home", "F");
  await app.sees("Sent to the agent");
  await app.command("/stop");
  await app.sees(line("bad", "Interrupted"));
  app.press("tab");
  app.press("d");
  await app.sees("Discard “bad”?");
  await app.sees("Unmerged work: 1 file, +1 -0");
  app.press("y");
  await app.sees(line("bad", "– Discarded"));
  await app.sees("/undo takes it back");
  expect(world.exists(`${bad?.worktree}/bad.txt`)).toBe(false);
  await app.sees("R restores the session");
  app.press("u");
  await app.sees("Undo the discard of “bad”?");
  await app.sees("❯ Cancel");
  app.press("y");
  await app.sees("Undid the discard of “bad”");
  expect(world.read(`${bad?.worktree}/bad.txt`)).toBe("bad\n");

  app.click("one  ");
  app.press("t", "t", "m");
  await app.sees("Merge 2 sessions, in this order?");
  await app.sees(line("→ main: 1 file, +1 -0"));
  app.press("y");
  await app.sees("Merged 2 of 2 sessions");
  expect([world.read("one.txt"), world.read("two.txt")]).toEqual(["one\n", "two\n"]);
  await app.sees("would conflict with main: one.txt");

  await app.command("/clear", { confirm: "2 sessions with unmerged work stay" });
  await app.seesNo("idle");
  await app.sees("rival");
  await app.submit("/filter rival");
  await app.seesNo(line("bad", "Interrupted"));
  await app.submit("/rewind");
  await app.sees("After turn 2");
  app.press("3");
  await app.sees("The files are back as they were at the start");
  await app.seesNo("would conflict");
});
