import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Terminal } from "../support/terminal.ts";
import { until } from "../support/until.ts";
import { createWorld, type World } from "../support/world.ts";
import { clipboard, createPlayerWorld, numbered, openReview, recording, say } from "./player.ts";

const source = numbered(300, (n) => `const value${n} = ${n};`);
const edited = (...lines: number[]) =>
  lines.reduce((text, n) => text.replace(`value${n} = ${n};`, `value${n} = edited(${n});`), source);

async function sessionWith(world: World, script: string) {
  const session = await world.task("Play");
  const { code, stderr } = await world.run(["sh", "-ec", script], { cwd: session.worktree });
  if (code !== 0) throw new Error(stderr);
  return session;
}

async function find(app: Terminal, text: string, shown = text) {
  app.press("/");
  await app.submit(text);
  await app.sees(new RegExp(`❯[ \\d]+[-+ ] .*${RegExp.escape(shown)}`));
}

test("two line comments reach the real agent with the right lines", async () => {
  await using world = await createWorld({ config: { mode: "full" }, files: { "old.txt": "keep\ndrop me\n" } });
  const script = "[[write cart.js one\\ntwo\\nthree\\nfour\\n]] [[sh echo keep > old.txt]]";
  await world.task(`Fill the cart ${script}`, "--agent", "claude");
  const app = await world.launch();
  await openReview(app, "Fill the cart");
  await app.sees("+ four");

  app.press("down", "down", "v", "down", "c");
  await app.sees("Comment on cart.js:2-3");
  await app.submit("Merge thes");
  await app.sees("┃ Merge thes");
  app.press("c");
  await app.sees("Comment on cart.js:2-3");
  await app.submit("e two");
  await app.sees("┃ Merge these two");

  app.press("down", "c");
  await app.sees("Comment on cart.js:4");
  await app.submit("Never mind");
  await app.sees("┃ Never mind");
  app.press("x");
  await app.sees("Delete this comment?");
  app.press("y");
  await app.seesNo("Never mind");

  await find(app, "drop me");
  app.press("c");
  await app.sees("Comment on old.txt:2 (old)");
  await app.submit("Why did this go?");
  await app.sees("2 comments to send");

  await app.kill();
  const again = await world.launch();
  await openReview(again, "Fill the cart");
  await again.sees("2 comments to send");
  again.press("m");
  await again.sees("2 review comments will stay unsent");
  again.press("n");
  await again.seesNo("will stay unsent");
  again.press("C");
  await again.sees(/Comments to send[\s\S]*Merge these two[\s\S]*Why did this go\?/);
  again.press("S");
  await again.sees("Sent 2 comments");
  const { prompt } = await until(() => world.model.turns("Why did this go?")[0]);
  expect(prompt).toMatch(/cart\.js:2-3\n`+\ntwo\nthree\n`+\nMerge these two/);
  expect(prompt).toMatch(/old\.txt:2 \(as it was before your change\)\n`+\ndrop me\n`+\nWhy did this go\?/);
  expect(prompt).not.toContain("Never mind");
});

test("every kind of change shows as what it is", async () => {
  const files = { "a-dos.txt": "one\ntwo\n", "b-before.txt": source, "c-run.sh": "true\n", "h-gone.txt": "bye\n" };
  await using world = await createPlayerWorld({ files });
  await sessionWith(
    world,
    `printf 'one\\r\\ntwo' > a-dos.txt; mv b-before.txt b-after.txt; chmod +x c-run.sh; printf '\\0\\1' > d.bin
     ln -s a-dos.txt e-link; git init -q f-sub; git -C f-sub -c user.name=t -c user.email=t@t commit -q --allow-empty -m x; git add f-sub
     printf '\\033[8mhid\\n' > "$(printf 'g\\033[2Jodd')"; rm h-gone.txt; echo '{"locked":1}' > package-lock.json`,
  );
  const app = await world.launch();
  await openReview(app);
  await app.sees(/\+ one␍[\s\S]*\+ two\s+.*\\ No newline at the end/);
  const expected = [
    /Renamed from b-before\.txt[\s\S]*The content is the same/,
    /Mode 100644 → 100755/,
    /Binary file/,
    /Symbolic link[\s\S]*\+ a-dos\.txt/,
    /Submodule[\s\S]*\+ Subproject commit [0-9a-f]{40}/,
    /g␛\[2Jodd[\s\S]*\+ ␛\[8mhid/,
    /Deleted[\s\S]*- bye/,
    /Generated or lock file[\s\S]*Folded/,
  ];
  for (const sight of expected) {
    app.press("right");
    await app.sees(sight);
  }
  expect(app.screen()).not.toContain("locked");
  app.press("z");
  await app.sees('+ {"locked":1}');
  expect(app.raw()).not.toContain("\x1b[8m");

  app.resize(40, 10);
  app.press("f", "/");
  await app.submit("dos");
  await app.sees(/❯ M a-dos\.txt/);
  app.press("enter");
  await app.sees("+ one␍");
});

test("jumps, search, side by side and copying work across the pages of a long change", async () => {
  await using world = await createPlayerWorld({ files: { "a.js": source, "b.js": source } });
  const { worktree } = await world.task("Play");
  world.write(join(worktree, "a.js"), edited(20, 150, 280));
  world.write(join(worktree, "b.js"), `${source.replaceAll(";", " + 1;")}const extra = 0;\n`);
  const app = await world.launch({ cols: 170, rows: 24, env: { NO_COLOR: "1" } });
  await openReview(app);
  await app.sees(/20 - const value20 = 20; +│ +20 \+ const value20 = edited\(20\);/);
  const isMarked = (text: string) => {
    const { x, y } = app.find(text);
    return !!app.emulator.buffer.active.getLine(y)?.getCell(x)?.isInverse();
  };
  expect([isMarked("edited(20)"), isMarked("value20 = edited")]).toEqual([true, false]);

  app.press("]", "]");
  await app.sees(/@@ 3\/3[\s\S]*edited\(280\)/);
  app.press("]");
  await app.sees(/2\/2 b\.js[\s\S]*1 - const value1 = 1; +│ +1 \+ const value1 = 1 \+ 1;/);
  app.press("G");
  await app.sees(/300 - const value300 = 300; +│ +300 \+ const value300 = 300 \+ 1; *\n.*│❯301 \+ const extra/);
  await find(app, "value250 = 250 + ");
  await app.sees(/250 - const value250 = 250; +│❯250 \+/);
  app.press("v", "down", "y");
  expect(await until(() => clipboard(app))).toBe("const value250 = 250 + 1;\nconst value251 = 251 + 1;");
  app.press("o", "c");
  await app.sees("Comment on b.js:251 (old)");
  app.press("escape");
  await app.seesNo("Comment on");
  app.press("s");
  await app.sees(/❯251 +- const value251 = 251; *\n/);

  await find(app, "EDITED(", "edited(20)");
  app.press("n");
  await app.sees(/❯ +150 \+/);
  app.press("N", "N");
  await app.sees(/❯ +280 \+/);

  expect(app.screen()).not.toContain("value275 ");
  app.press("+", "+", "+");
  await app.sees(/value275 [\s\S]*❯ +280 \+/);
  await find(app, "value77 ");
});

test("the review follows the agent and keeps your place; seen marks, ranges, revert and undo", async () => {
  await using world = await createPlayerWorld({ files: { "b.js": source } });
  const { id, worktree } = await world.task("Play");
  const turn = async (files: Record<string, string>) => {
    const gate = join(world.root, crypto.randomUUID());
    await world.codiva("send", id, recording(world, [say(`Working on ${gate}`), { gate }]));
    await world.status(id, (session) => session.activity?.includes(gate));
    for (const [path, text] of Object.entries(files)) world.write(join(worktree, path), text);
    world.write(gate, "");
    await world.wait(id);
  };
  await turn({ "b.js": edited(50, 100, 150, 200, 250), "c.txt": "third\n" });
  const app = await world.launch({ rows: 24 });
  await openReview(app);
  await app.sees("2 files");
  app.press("space");
  await app.sees(/1 seen[\s\S]*✓M b\.js[\s\S]*\+ third/);
  await find(app, "edited(200)");
  const row = app.find("edited(200)").y;

  const grown = numbered(40, (n) => `// note ${n}`) + edited(50, 100, 150, 200, 250);
  await turn({ "a.txt": "first\n", "b.js": grown });
  await app.sees(/3 files[\s\S]*2\/3 b\.js[\s\S]*❯ +240 \+ const value200 = edited/);
  expect(app.find("edited(200)").y).toBe(row);
  expect(app.screen()).not.toContain("✓");

  app.press("t");
  await app.sees(/last turn · 2 files \+41/);
  app.press("t");
  await app.sees(/since the base · 3 files[\s\S]*@@ \d\/6/);
  await find(app, "edited(150)");
  app.press("r");
  await app.sees("Revert hunk 4 of 6 in b.js?");
  app.press("y");
  await app.sees("Reverted");
  expect(world.read(join(worktree, "b.js"))).toBe(grown.replace("edited(150)", "150"));

  app.press("left", "R");
  await app.sees("Revert a.txt?");
  app.press("y");
  await app.sees("2 files");
  expect(world.exists(join(worktree, "a.txt"))).toBe(false);
  app.press("u");
  await app.sees("❯ Cancel");
  app.press("y");
  await app.sees("3 files");
  expect(world.read(join(worktree, "a.txt"))).toBe("first\n");
});

test("the mouse chooses files, lines and ranges; in Japanese and at 40x10, the review stays usable", async () => {
  await using world = await createPlayerWorld({ files: { "b.js": source } });
  await sessionWith(world, `printf '一行目\\n二行目\\n三行目\\n' > 日本語.txt; sed 's/;/ ;/' b.js > new; mv new b.js`);
  const app = await world.launch({ cols: 100, rows: 24, env: { CODIVA_LANG: "ja" } });
  await openReview(app);
  await app.sees("- const value1 = 1;");
  for (let turn = 0; turn < 10; turn++) app.mouse("wheelDown", { x: 50, y: 10 });
  await app.sees(/❯ 30 +- const value30 /);

  app.click("日本語.txt");
  await app.sees("+ 三行目");
  app.click("二行目");
  await app.sees(/❯ +2 \+ 二行目/);
  app.press("ｖ");
  app.click("三行目");
  // The new size could overtake the click.
  await app.sees(/❯ +3 \+ 三行目/);
  app.resize(40, 10);
  await app.sees(/^┃ +2 \+ 二行目.*\n❯ +3 \+ 三行目/m);
  app.press("c");
  await app.sees("日本語.txt:2-3 へのコメント");
  await app.submit("短くして");
  await app.sees("┃ 短くして");
});

test("a review with nothing to show says why", async () => {
  await using world = await createPlayerWorld();
  const { worktree } = await world.task("Play");
  const app = await world.launch();
  await openReview(app);
  await app.sees("Nothing has changed since the base.");
  app.press(..."jkGg][lh zrRxyvovfjf", "enter", "pagedown", "S");
  await app.sees("No comments yet");
  app.press("t");
  await app.sees("The last turn changed nothing.");

  app.press("t");
  await app.sees("Nothing has changed since the base.");

  world.write(join(worktree, "late.txt"), "read again after a reconnect\n");
  await world.killDaemon();
  await app.sees("+ read again after a reconnect");
});

test("a dialog or a smaller window leaves the cursor on its line, and a drag copies a wrapped line whole", async () => {
  await using world = await createPlayerWorld();
  const long = `start ${"of a long line ".repeat(12)}end`;
  await sessionWith(world, `(echo "${long}"; seq -f "line %g" 2 60) > a.txt`);
  const app = await world.launch({ cols: 100, rows: 30 });
  await openReview(app);
  await app.sees("+ line 20");
  const end = { x: 99, y: app.find("+ line 2").y - 1 };
  app.mouse("down", app.find("start of"));
  app.mouse("drag", end);
  app.mouse("up", end);
  expect(await until(() => clipboard(app))).toBe(long);

  app.press("end");
  await app.sees(/❯ +60 \+ line 60/);
  app.press("c");
  await app.sees("Comment on a.txt:60");
  expect(app.screen()).toMatch(/❯ +60 \+ line 60/);
  await app.submit("Here");
  await app.sees("┃ Here");
  app.resize(60, 12);
  await app.sees(/^❯ +60 \+ line 60/m);
});
