import { expect, test } from "bun:test";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { clipboard, createPlayerWorld, edit, numbered, openSession, recording, run, say, think } from "./player.ts";

test("a log shows each kind of entry, and a tool call opens by key or click", async () => {
  await using world = await createPlayerWorld();
  const gate = join(world.root, "gate");
  const steps = [
    think("Weighing the options"),
    say("## Plan\n\nUse **care**.\n\n```ts\nconst answer = 42;\n```\n\nbell\x07 \x1b[8mhidden\x1b]0;pwned\x07 end"),
    run("npm test", "first result\n\x1b[2Jsecond result\n"),
    edit("src/cart.ts", "const total = price;\n", "const total = price + tax;\n"),
    run("npm run lint", "lint output\n", "failed"),
    { gate },
  ];
  const { id } = await world.start(recording(world, steps));
  const app = await world.launch();
  await openSession(app);
  await app.sees(/▸ ✗ .*npm run lint +failed 1 line/);
  for (const text of ["∴ Thinking", "Weighing the options", "Use care.", "bell hidden end"]) await app.sees(text);
  await app.sees(/- const total = price;\s+\+ const total = price \+ tax;/);
  expect(app.screen()).not.toContain("first result");
  await until(() => {
    const { x, y } = app.find("const answer");
    return !app.emulator.buffer.active.getLine(y)?.getCell(x)?.isFgDefault();
  });

  app.press("ctrl+o");
  await app.sees("│ lint output");
  app.click("npm test");
  await app.sees(/│ first result\s+│ second result/);
  app.press("shift+up", "shift+up", "ctrl+o");
  await app.seesNo("first result");
  expect(app.raw()).not.toContain("\x1b[8m");
  expect(app.raw()).not.toContain("pwned");

  await app.submit("and then this");
  await app.sees("❯ [queued] and then this");
  const client = await world.connect();
  await client.call("session.unqueue", { id, seq: (await client.call("session.get", { id })).queued[0]?.seq ?? 0 });
  await app.sees("❯ [not sent] and then this");

  world.write(gate, "");
  await world.wait(id);
  await world.json("switch", id, "other");
  await world.json("send", id, "your turn");
  await app.sees(/─ Switched from player to other ─+\s[\s\S]*Noted/);

  app.press("ctrl+f");
  await app.submit("switched FROM");
  await until(() => {
    const { x, y } = app.find("Switched from");
    return app.emulator.buffer.active.getLine(y)?.getCell(x)?.isInverse();
  });
});

test("all history is reachable and searchable, and nothing moves while you are in it", async () => {
  await using world = await createPlayerWorld();
  const gate = join(world.root, "gate");
  const history = Array.from({ length: 1200 }, (_, n) =>
    n % 2 ? run(`step-${n}-`, n === 301 ? "an output with a Needle in it" : "ok") : say(`Message ${n}.`),
  );
  history[700] = say("A message with a needle.");
  const { id } = await world.start(recording(world, [...history, { gate }, say("The late reply")]));
  const app = await world.launch();
  await openSession(app);
  await app.sees(/Message 1198\.\s+▸ ✓ .*step-1199-/);

  app.press("up", "up", "up");
  await app.sees("↓ 3 lines to the latest");
  const logOf = () => app.lines().slice(2, app.find("to the latest").y);
  const before = logOf();
  world.write(gate, "");
  await app.sees("↓ 5 lines to the latest");
  expect(logOf()).toEqual(before);

  app.press("home");
  await app.sees(/❯ Play[\s\S]*Message 0\.[\s\S]*↓ 1\d{3} entries to the latest/);
  app.press("pagedown");
  await app.seesNo("❯ Play");
  app.press("end");
  await app.sees("The late reply");

  app.press("ctrl+f");
  await app.submit("needle");
  await app.sees("A message with a needle.");
  app.press("enter");
  await app.sees(/step-301-.*\s+│ an output with a Needle in it/);
  app.press("enter");
  await app.sees("No more matches");
  app.press("down");
  await app.sees("A message with a needle.");
  app.press("escape", "end");
  await app.sees("The late reply");

  await world.killDaemon();
  await world.codiva("send", id, "after the crash");
  await app.sees(/step-1199-.*\s+The late reply\s+❯ after the crash\s+Noted/);
  expect(app.screen().match(/The late reply|❯ after the crash/g)).toHaveLength(2);
});

test("a long output and a long message are whole, across the parts that they are stored in", async () => {
  await using world = await createPlayerWorld();
  const line = (n: number) => `output line ${String(n).padStart(6, "0")}.`;
  const code = numbered(400, (n) => `const value${n} = compute(${n});`);
  await world.task(
    recording(world, [say(`\`\`\`js\n${code}\`\`\`\n`), run("make", numbered(150_000, line)), say("Built")]),
  );
  const app = await world.launch();
  await openSession(app);
  await app.sees(/▸ ✓ .*make +3\.0 MB/);
  app.press("ctrl+o");
  await app.sees(line(1));
  app.press("end");
  await app.sees(new RegExp(`${line(150_000)}\\s+Built`));

  const findsRun = async (query: string, pattern: RegExp) => {
    app.press("ctrl+f");
    await app.submit(query);
    await app.sees((screen) => screen.split(query).length > 2);
    const numbers = [...app.screen().matchAll(pattern)].map((match) => Number(match[1]));
    expect(numbers.length).toBeGreaterThan(20);
    expect(numbers).toEqual(numbers.map((_, at) => (numbers[0] ?? 0) + at));
    app.press("escape");
  };
  // Each of these lines is where one part ends and the next begins.
  await findsRun(line(13_108), /^ {2}│ output line (\d{6})\.$/gm);
  await findsRun("value200 ", /^ {2}const value(\d+) = compute\(\d+\);$/gm);
  expect(app.screen()).not.toContain("```");
});

test("a wrapped address opens on a click, and a drag past the edge copies what scrolls by", async () => {
  await using world = await createPlayerWorld();
  const opened = join(world.root, "opened");
  for (const name of ["xdg-open", "open"]) {
    world.write(join(world.root, "bin", name), `#!/bin/sh\necho "$1" >> ${opened}\n`);
    await world.run(["chmod", "+x", join(world.root, "bin", name)]);
  }
  const url = `https://example.test/${"long/".repeat(14)}tail`;
  await world.task(recording(world, [say(`${numbered(60, (n) => `row ${n}.`)}\n${url}`)]));
  const app = await world.launch({ cols: 60, rows: 20, env: { PATH: `${join(world.root, "bin")}:${world.env.PATH}` } });
  await openSession(app);
  await app.sees("row 60.");
  app.click("/tail");
  await until(() => world.exists(opened) && world.read(opened) === `${url}\n`);

  const start = app.find("row 60.");
  app.mouse("down", { x: 6, y: start.y });
  app.mouse("drag", { x: 0, y: 0 });
  await app.sees("row 35.");
  app.mouse("up", { x: 0, y: 0 });
  const copied = (await until(() => clipboard(app))).split("\n");
  expect(copied.length).toBeGreaterThanOrEqual(26);
  expect(copied).toEqual(copied.map((_, at) => `row ${61 - copied.length + at}.`));

  // This message moves the line that is clicked below.
  await app.sees("Copied");
  app.mouse("wheelDown", start);
  await app.sees("to the latest");
  app.click("to the latest");
  await app.sees("/tail");
});

test("a drag copies wrapped text as the lines that were written", async () => {
  await using world = await createPlayerWorld();
  const words = (word: string) => `${word} `.repeat(20).trim();
  const [url, japanese] = [`https://example.test/${"long/".repeat(14)}tail`, "日本語の文章".repeat(8)];
  const written = [`First ${words("prose")}`, url, japanese, "", `- ${words("item")}`, "- short", ""];
  const command = `run ${words("--flag")}`;
  const output = `${"x".repeat(55)} ${words("out")}`;
  const message = `${written.join("\n")}\n> ${words("quote")}\n\n\`\`\`\n${command}\nnext\n\`\`\``;
  await world.task(recording(world, [say(message), run("make", `${output}\nLast.`)]));
  const app = await world.launch({ cols: 60 });
  await openSession(app);
  await app.sees("make");
  app.press("ctrl+o");
  await app.sees("Last.");
  const end = { x: 59, y: app.find("Last.").y };
  app.mouse("down", app.find("First"));
  app.mouse("drag", end);
  app.mouse("up", end);
  expect((await until(() => clipboard(app))).split("\n")).toEqual([
    ...written,
    `│ ${words("quote")}`,
    "",
    `  ${command}`,
    "  next",
    "",
    expect.stringContaining("make"),
    `  │ ${output}`,
    "  │ Last.",
  ]);
});
