import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { nearestCommand } from "../../src/apps/tui/commands/table.ts";
import { Field } from "../../src/apps/tui/input/field.ts";
import { imagesIn } from "../../src/apps/tui/input/images.ts";
import { keyBytes } from "../support/keys.ts";
import { createLoadWorld } from "../support/load-agent.ts";
import { createRepository } from "../support/repository.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { line, openSelected, PNG, program } from "./screen.ts";

const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

describe("the field", () => {
  test("keeps a collapsed paste whole, tabs too, and deletes it as one", () => {
    const field = new Field();
    field.handleKey(paste("all:\r\n\techo $& $1\r\n"));
    field.handleKey(paste("x".repeat(2000)));
    expect(field.shown).toBe("[paste #1 +3 lines][paste #2 2000 chars]");
    field.handleKey(keyBytes("left"));
    field.handleKey(keyBytes("backspace"));
    expect(field.text).toBe("x".repeat(2000));
    field.handleKey("\x1f");
    expect(field.text).toBe(`all:\n\techo $& $1\n${"x".repeat(2000)}`);
  });

  test("shows no character of a secret, and gives it whole", () => {
    const field = new Field({ secret: true });
    field.handleKey(paste("hunter2".repeat(5)));
    expect(Bun.stripANSI(field.render(20, 3, false).join("\n"))).toMatch(/^› •{17}$/);
    expect([field.shown, field.text]).toEqual(["•".repeat(35), "hunter2".repeat(5)]);
  });

  test("lets no pasted escape reach the screen, and never outgrows its room", () => {
    const field = new Field();
    field.handleKey(paste(`a\x1b]0;title\x07\x1b[8m\u009bb\n${"長い行 ".repeat(40)}end`));
    const lines = field.render(20, 2, false);
    expect(field.text).toStartWith("ab\n");
    expect(lines).toHaveLength(2);
    expect(lines[1]).toEndWith("end");
    expect(Math.max(...lines.map((text) => Bun.stringWidth(text)))).toBeLessThanOrEqual(20);
  });
});

test("a slip of one letter finds its command, and an ordinary word none", () => {
  expect(["mrege", "merg", "mergee", "Merge", "marge"].map(nearestCommand)).toEqual(Array(5).fill("merge"));
  expect(["tmp", "usr", "etc", "home"].map(nearestCommand)).toEqual(Array(4).fill(undefined));
});

test("an image is attached by a path as terminals drop it, and not by a bare name", async () => {
  await using repo = await createRepository({ files: { "a b.png": PNG, "logo.png": PNG } });
  const count = async (text: string) => (await imagesIn(text, repo.repo, repo.repo)).length;
  const spaced = repo.path("a b.png");
  for (const text of [
    `see '${spaced}'`,
    `see ${spaced.replace(" ", "\\ ")}.`,
    '@"a b.png"',
    "(./logo.png)",
    "@logo.png",
  ]) {
    expect(await count(text), text).toBe(1);
  }
  expect(await count("rename logo.png and /missing.png")).toBe(0);
});

test("typing: lines, the cursor, history, completion, the editor, commands and drafts", async () => {
  await using world = await createLoadWorld({ files: { "src/parser.ts": "" }, env: { LOAD_DELTAS: "1" } });
  const EDITOR = program(world, "edit", 'read word; echo "$(cat "$1") $word" > "$1"');
  let app = await world.launch({ env: { EDITOR } });
  const prompts = async () =>
    Promise.all((await world.json("ls")).map(async ({ id }) => (await world.log(id))[0].body));

  app.type("one\\\rtwo");
  app.press("shift+enter");
  app.type("日本語");
  await app.sees(/❯ one.*\n. +two.*\n. +日本語/);
  const { cursorX, cursorY } = app.emulator.buffer.active;
  expect({ x: cursorX - 6, y: cursorY }).toEqual(app.find("日本語"));
  app.press("enter");
  await app.sees(line("one", "Completed"));

  app.type("my draft");
  app.press("up");
  await app.sees("  日本語");
  app.type(" again\r");
  await app.sees("❯ my draft");

  app.type(" in @pars");
  await app.sees("› src/parser.ts");
  app.press("tab");
  await app.sees("❯ my draft in @src/parser.ts");
  app.press("ctrl+g");
  await app.seesNo("Completed");
  app.type("edited\r");
  await app.sees(/❯ my draft in @src\/parser.ts +edited/);
  app.press("ctrl+u");

  await app.submit("/mrege now");
  await app.sees("Did you mean /merge?");
  await app.sees("❯ /mrege now");
  app.press("ctrl+u");
  await app.submit("/etc/hosts parser is broken");
  await app.submit("/tmp is full");
  await app.submit("//merge please");
  await app.sees("5 sessions");
  await until(async () => (await world.json("ls")).length === 5);
  expect((await prompts()).sort()).toEqual([
    "/etc/hosts parser is broken",
    "/merge please",
    "/tmp is full",
    "one\ntwo\n日本語",
    "one\ntwo\n日本語 again",
  ]);

  app.type("for the list");
  await openSelected(app);
  app.type("for the session");
  app.press("escape");
  await app.sees("❯ for the list");
  app.press("tab", "enter");
  await app.sees("❯ for the session");
  app.press("escape", "tab", "q");
  await app.exited;
  app = await world.launch({ ready: false });
  await app.sees("❯ for the list");
  app.press("up");
  await app.sees("❯ //merge please");
});

test("twenty prompts typed at once make twenty sessions, and a 5 MB paste is sent whole", async () => {
  await using world = await createLoadWorld({ config: { maxRunning: 1 } });
  const app = await world.launch();
  const titles = Array.from({ length: 20 }, (_, index) => `task ${index}`);
  app.type(titles.map((title) => `${title}\r`).join(""));
  await app.sees("20 sessions");
  const big = "0123456789\t日本語 line\n".repeat(200_000);
  app.type("big ");
  app.paste(big);
  await app.sees("❯ big [paste #1 +200001 lines]");
  app.press("enter");
  const client = await world.connect();
  const rows = await until(async () => {
    const listed = await client.call("session.list", {});
    return listed.length === 21 && listed;
  });
  expect(
    rows
      .map(({ title }) => title)
      .filter((title) => title.startsWith("task"))
      .sort(),
  ).toEqual(titles.sort());
  const { id = "" } = rows.find(({ title }) => title.startsWith("big")) ?? {};
  let body = "";
  for (let part = 0, parts = 1; part < parts; part++) {
    const piece = await client.call("log.body", { id, seq: 1, part });
    body += piece.text;
    parts = piece.parts;
  }
  expect(body === `big ${big}`.trim()).toBe(true);
  await app.sees("21 sessions");
});

test("a refused task comes back, a bad config shows, and /config and /prompt edit their files", async () => {
  await using world = await createLoadWorld({ env: { LOAD_DELTAS: "1" } });
  const config = join(world.codivaHome, "config.json");
  const good = world.read(config);
  const app = await world.launch();
  await app.sees("No sessions yet");
  world.write(config, good.replace("{", '{"mode": "wild",'));
  await app.sees(line("mode", "wild"));
  await app.submit("keep me");
  await app.sees("❯ keep me");
  await app.sees("No sessions yet");
  world.write(config, good);
  await app.seesNo(/wild[\s\S]*No sessions yet/);
  app.press("ctrl+c");

  await app.submit("/conf");
  await app.sees("Language of the app");
  app.type("mergeStr");
  await app.sees(line("❯ mergeStrategy", "merge", "How a session's commits land"));
  app.press("enter");
  await app.sees("2. squash");
  app.press("2");
  await app.sees("mergeStrategy is squash");
  await app.sees("Type to search");
  app.press("escape");
  expect(JSON.parse(world.read(config)).mergeStrategy).toBe("squash");

  await app.submit("/prompt");
  await app.sees("Empty deletes the file");
  await app.submit("Use tabs.");
  await app.sees("Saved .codiva/prompt.md");
  expect(world.read(".codiva/prompt.md")).toContain("Use tabs.");
  await app.submit("/prompt");
  await app.sees("❯ Use tabs.");
  app.press("ctrl+u", "enter");
  await until(() => !world.exists(".codiva/prompt.md"));
});

test("Claude gets a clipboard image, and its own commands complete", async () => {
  await using world = await createWorld({
    config: { agent: "claude" },
    files: { "shot.png": PNG, ".claude/commands/shipit.md": "[[say Shipped it.]]\n" },
  });
  program(world, "wl-paste", `cat '${world.path("shot.png")}'`);
  const app = await world.launch();
  app.type("Look [[say Seen.]]");
  app.press("ctrl+v");
  await app.sees("clipboard.png");
  app.press("enter");
  await app.sees(line("Completed", "Seen."));
  expect(JSON.stringify(world.model.turns("Look")[0]?.body)).toContain('"type":"image"');

  await openSelected(app);
  app.type("/shi");
  await app.sees("› /shipit");
  app.press("tab", "enter");
  await app.sees(/^Shipped it\./m);
});

test("texts that are sent at once are remembered in their order", async () => {
  await using world = await createLoadWorld();
  const client = await world.connect();
  const texts = Array.from({ length: 30 }, (_, index) => `task ${index}`);
  await Promise.all(texts.map((text) => client.call("input.remember", { text })));
  expect(await client.call("input.history", {})).toEqual(texts);
});
