import { expect, test } from "bun:test";
import { join } from "node:path";
import { createLoadWorld } from "../support/load-agent.ts";
import { until } from "../support/until.ts";
import type { World } from "../support/world.ts";
import { createPlayerWorld, recording, say } from "../views/player.ts";
import { line, pointedAt, program } from "./screen.ts";

// Keys are sent here as the bytes of a terminal that has no extended keys.
const [ESCAPE, TAB, ENTER, CTRL_J, CTRL_T, DOWN] = ["\x1b", "\t", "\r", "\n", "\x14", "\x1b[B"];

/** A finished session of the player's that has written one file. */
async function smallSession(world: World, title: string, file: string, text = "x\n"): Promise<void> {
  const client = await world.connect();
  const gate = join(world.root, `${title}.gate`);
  const prompt = recording(world, [say("…"), { gate }, say(`\n\nWrote ${file}.`)]);
  const { id } = await client.call("session.create", { prompt, title });
  const started = async () => client.call("session.get", { id }).then((row) => row.status === "running" && row);
  world.write(`${(await until(started)).worktree}/${file}`, text);
  world.write(gate, "");
  await client.call("session.wait", { ids: [id] });
}

test("Ctrl+J, as a bare line feed, makes a new line and sends nothing", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch();
  app.type(`one${CTRL_J}two`);
  await app.sees(/❯ one.*\n. +two/);
  expect(await world.json("ls")).toEqual([]);
});

test("after Esc from a session, a sentence goes to the input and stops nothing", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch();
  await app.submit("busy");
  await app.sees(line("busy", "Running"));
  app.type(ENTER);
  await app.sees("Send a follow-up");
  app.type(ESCAPE);
  await app.sees("Describe a task");
  app.type("support YAML files");
  await app.sees("❯ support YAML files");
  expect(await world.json("ls")).toMatchObject([{ status: "running" }]);
});

const ASKING = { busy: "sd", ready: "md", halted: "d" };
const SENTENCES = ["support YAML files", "sync my data", "rename it", "my turn", "dynamic import", "quit"];

test("a stray word's own letters do not hide the message about it", async () => {
  await using world = await createLoadWorld();
  await world.task("idle deltas=1");
  const app = await world.launch();
  await app.sees("Completed");
  app.type(`${TAB}undo that`);
  // The answer to a later call comes after the one that `u` has asked for.
  await app.sees("that text went nowhere");
  await world.task("later deltas=1");
  await app.sees("later");
  expect(app.raw()).not.toContain("nothing to undo");
});

test("with the focus on the list, a sentence and Enter start, stop and land nothing", async () => {
  await using world = await createLoadWorld();
  const client = await world.connect();
  const ready = await world.task("ready deltas=1");
  world.write(`${ready.worktree}/a.txt`, "a\n");
  await client.call("workspace.refresh", { ids: [ready.id] });
  const stopped = await client.call("session.create", { prompt: "halted" });
  await client.call("session.stop", { id: stopped.id });
  await client.call("session.create", { prompt: "busy" });
  const app = await world.launch();
  await app.sees(line("busy", "Running"));
  app.type(TAB);
  for (const title of ["busy", "ready", "halted"]) {
    for (const sentence of SENTENCES) {
      await app.sees(pointedAt(title));
      // A person types slowly enough for the first letter's question to be there for the second.
      const isAsked = ASKING[title].includes(sentence[0]);
      if (isAsked) {
        app.type(sentence[0]);
        await app.sees("y yes");
      }
      app.type(sentence.slice(Number(isAsked)) + ENTER);
      await app.sees("that text went nowhere");
      // Any key that types nothing ends the stray text, and Esc in the input clears the message.
      app.press("tab", "escape", "tab");
      await app.seesNo("that text went nowhere");
    }
    app.type(DOWN);
  }
  await app.sees(pointedAt("halted"));
  const rows = await client.call("session.list", { all: true });
  expect(rows.map(({ status }) => status)).toEqual(["completed", "interrupted", "running"]);
});

test("ten requests take one key each, longest wait first, and a key that is pressed twice answers one", async () => {
  await using world = await createPlayerWorld({ config: { mode: "confirm" } });
  const client = await world.connect();
  const commands = Array.from({ length: 10 }, (_, index) => `deploy step${index}`);
  for (const ask of commands) {
    const { id } = await client.call("session.create", { prompt: recording(world, [{ ask }]) });
    await client.call("session.wait", { ids: [id] });
  }
  const app = await world.launch();
  await app.sees("Needs you 10");
  app.type(CTRL_T);
  for (const [index, command] of commands.entries()) {
    await app.sees(new RegExp(`┃ +${command}[\\s\\S]*❯ 1\\. Allow once`));
    app.type(index === 0 ? "yy" : "y");
  }
  await app.sees("Ready 10");
  const rows = await client.call("session.list", {});
  expect(rows.map(({ activity }) => activity)).toEqual(commands.map(() => "allow_once"));
});

test("ten small sessions are reviewed and landed with two keys each", async () => {
  await using world = await createPlayerWorld({ config: { verify: "true" } });
  const names = Array.from({ length: 10 }, (_, index) => `file${index}.txt`);
  for (const name of names) await smallSession(world, `Add ${name}`, name);
  const app = await world.launch();
  await app.sees((screen) => screen.includes("Ready 10") && !/verifying|v◐/.test(screen));
  app.type(`${TAB}v`);
  for (const name of names) {
    await app.sees(new RegExp(`Review: Add ${name}.*\\nverify passed.*Wrote ${name}`));
    app.type("m");
    await app.sees("into main?");
    app.type("y");
  }
  await app.sees("Done 10");
  expect(names.filter((name) => !world.exists(name))).toEqual([]);
});

test("a key opens the review's line in the editor, and undo says where the base will move", async () => {
  await using world = await createPlayerWorld();
  await smallSession(world, "Notes", "notes.txt", "one\ntwo\nthree\n");
  const record = join(world.root, "edited");
  const app = await world.launch({ env: { EDITOR: program(world, "edit", `echo "$@" > '${record}'`) } });
  await app.sees("Notes");
  app.type(`${TAB}v`);
  await app.sees("three");
  app.press("end");
  await app.sees(/❯ +3 \+ three/);
  app.type("e");
  await until(() => world.exists(record) && /^\+3 \/.*\/notes\.txt\n/.test(world.read(record)));

  const before = world.git("rev-parse", "--short=7", "main").trim();
  await app.sees("Review: Notes");
  app.type("m");
  await app.sees("into main?");
  app.type("y");
  await app.sees(line("Notes", "Merged"));
  const after = world.git("rev-parse", "--short=7", "main").trim();
  app.type("u");
  await app.sees("Undo the merge of “Notes”?");
  await app.sees(`main moves back from ${after} to ${before}`);
  await app.sees("❯ Cancel");
});

test("one word before a task chooses its agent, model and effort, and the default stays", async () => {
  await using world = await createPlayerWorld({ files: { "other.txt": "" } });
  const app = await world.launch();
  await app.sees("New task · player");
  app.type("@oth");
  await app.sees(/@other +other for this task.*\n.*other\.txt/);
  app.type(TAB);
  await app.sees("New task · other");
  app.press("backspace");
  await app.submit(":big:high First");
  await app.sees(line("First", "Completed", "other"));
  await app.submit("@other.txt is second");
  await app.sees(line("@other.txt is second", "Completed", "player"));
  expect(await world.json("ls")).toMatchObject([
    { title: "First", agent: "other", effort: "high" },
    { agent: "player", effort: null },
  ]);
});

test("a command from the list runs by itself, and the draft in the input comes back", async () => {
  await using world = await createPlayerWorld();
  await smallSession(world, "Cart", "cart.js");
  const app = await world.launch();
  await app.sees("Cart");
  app.type("half a thought");
  await app.sees("❯ half a thought");
  app.type(`${TAB}/filter nothing`);
  await app.sees("❯ /filter nothing");
  app.type(ENTER);
  await app.sees(/No session matches[\s\S]*half a thought/);
  expect(await world.json("ls")).toHaveLength(1);
});
