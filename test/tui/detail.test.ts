import { expect, test } from "bun:test";
import { createLoadWorld } from "../support/load-agent.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { clipboard, line, openSelected, program } from "./screen.ts";

test("scrolling, queued messages, neighbours, the shell, the editor and the path", async () => {
  await using world = await createLoadWorld();
  const other = await world.task("other deltas=1");
  const SHELL = program(
    world,
    "shell",
    'echo "in $(pwd) as $CODIVA_SESSION"; read answer; echo "$answer" > answer.txt',
  );
  const EDITOR = program(world, "edit", 'echo opened > "$1/opened.txt"');
  const app = await world.launch({ env: { SHELL, EDITOR } });
  await app.submit("long burst=40 rate=1");
  await openSelected(app);
  await app.sees("case-39");
  await app.sees(line("long", "codiva/long", "load", "Running"));
  app.press("pageup", "up");
  await app.seesNo("case-39");
  await app.sees(/End/);
  app.press("home");
  await app.sees("module 0 ");

  await app.submit("later deltas=1");
  await app.sees("1 message queued: later");
  await app.sees("case-39");
  await app.submit("/unqueue");
  await app.sees("1. later");
  app.press("1");
  await app.seesNo("message queued");

  app.type("half a thought");
  app.press("ctrl+n");
  await app.sees(line("other", "Completed"));
  await app.command("/path");
  await until(() => clipboard(app) === other.worktree);
  await app.command("/shell");
  await app.sees(`as ${other.id}`);
  app.type("typed in the shell\r");
  await app.sees("Send a follow-up");
  expect(world.read(other.worktree, "answer.txt")).toBe("typed in the shell\n");
  const visits = () => app.raw().split("\x1b[?1049h");
  const before = visits().length;
  await app.command("/edit");
  // Until the app has the terminal back, Enter arrives as a line feed.
  await until(() => visits()[before]?.includes("follow-up"));
  await app.command("/diff");
  await app.sees("opened.txt");
  app.press("escape");
  await app.sees("Send a follow-up");
  await app.command("/clear");
  await app.sees("/clear works in the list only");

  app.press("ctrl+p");
  await app.sees("❯ half a thought");
  app.press("ctrl+u");
  await app.command("/exit");
  await app.sees("Describe a task");
});

test("agents and models: the default, a switch in mid-task, a fork, and control characters in a reply", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  const app = await world.launch();
  await app.sees("Codex");
  await app.command("/agent");
  await app.sees(line("Claude", "ready"));
  app.press("1");
  await app.sees("New tasks go to Claude");
  await app.sees("New task · Claude");
  await app.command("/model");
  await app.sees("The agent's own choice");
  app.press("escape");
  await app.command("/model haiku");
  await app.sees(line("New task", "Claude", "haiku"));

  const { id } = await world.task(
    "Loud [[todo Read|Write]] [[done 1]] [[say ring\x07 back\b hide\x1b[8m title\x1b]0;owned\x07 end]]",
  );
  await world.codiva("rename", id, "Loud\x07\x1b[8m one");
  await app.sees(/Loud one.*\n.*claude haiku/);
  await openSelected(app);
  await app.sees(/^ring.*end/m);
  await app.sees(/✓ Read\n +. Write/);
  await app.sees(/context \d+%/);
  for (const bytes of ["ring\x07", "Loud\x07", "\b", "\x1b[8m", "\x1b]0;owned"]) expect(app.raw()).not.toContain(bytes);

  await app.command("/agent codex");
  await app.sees("Send a follow-up to Codex");
  await app.submit("Go on [[say Codex here.]]");
  await app.sees(/^Codex here\./m);
  await app.sees("Completed");
  expect(world.model.turns("Go on")[0]?.api).toBe("responses");

  await app.command("/fork 1");
  await until(async () => (await world.json("ls")).length === 2);
  await app.seesNo("Codex here.");
});

test("long titles give way to the branch in the heading, and to the files in the forecast", async () => {
  await using world = await createLoadWorld();
  for (const name of ["one", "two"]) {
    const { id, worktree } = await world.task("deltas=1", "--branch", `feature/a-shopping-cart-number-${name}`);
    await world.codiva("rename", id, "Add a shopping cart with totals and tax to the checkout page of the shop");
    world.write(`${worktree}/cart.js`, name);
    await world.codiva("send", id, "deltas=1");
    await world.wait(id);
  }
  const app = await world.launch({ cols: 80, rows: 24 });
  const forecast = line("would conflict with “Add a shopping", "…”: cart.js");
  await app.sees(forecast);
  await openSelected(app);
  await app.sees(forecast);
  await app.sees(/^Add a shopping cart.*load.*Completed/);
  await app.sees(/feature\/a-shopping-cart-number-(one|two)/);
  app.resize(140, 24);
  await app.sees(/^Add a shopping cart.*feature\/a-shopping-cart-number-(one|two).*load/);
});
