// A disk can fill up between any two writes of one operation, so each write of a record is refused in turn.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { createStandInWorld } from "./stand-in.ts";

const REFUSING = `
  CREATE TABLE room (writes INTEGER);
  INSERT INTO room VALUES (-1);
  CREATE TRIGGER refusing BEFORE INSERT ON records BEGIN
    UPDATE room SET writes = writes - 1;
    SELECT RAISE(FAIL, 'database or disk is full') FROM room WHERE writes = 0;
  END`;

for (const [command, ...rest] of [["discard"], ["restore"], ["merge"], ["rewind", "1"], ["sync"]]) {
  test(`whichever write of \`${command}\` fails, a second try leaves the session whole`, async () => {
    await using world = await createStandInWorld({ files: { ".gitignore": "notes\n" } });
    await world.task("hello");
    using database = new Database(join(world.codivaHome, "codiva.db"));
    database.run(`PRAGMA busy_timeout = 10000; ${REFUSING}`);

    let nth = 0;
    for (let wasRefused = true; wasRefused; ) {
      nth++;
      const { id, worktree } = await world.task(`job=a${nth}`);
      await world.json("send", id, `job=b${nth}`);
      await world.wait(id);
      world.write(join(worktree, "notes"), "ignored by git");
      world.write(`owner${nth}.txt`, "");
      world.git("add", ".");
      world.git("commit", "-m", "Move the base");
      if (command === "restore") await world.json("discard", id);

      database.run("UPDATE room SET writes = ?", [nth]);
      const run = () => world.codiva(command, id, ...rest);
      const first = await run();
      // A transaction that fails also takes back the count.
      wasRefused = first.code !== 0 || database.query("SELECT writes FROM room").get().writes <= 0;
      database.run("UPDATE room SET writes = -1");
      if (first.code !== 0) await run();
      if (/merged|discarded/.test((await world.json("show", id)).status)) await world.json("restore", id);

      expect(world.read(worktree, `a${nth}.txt`)).toBe(`a${nth}\n`);
      expect(world.read(worktree, "notes")).toBe("ignored by git");
      await world.json("send", id, `job=c${nth}`);
      await world.wait(id);
      await world.json("merge", id);
      expect(world.git("ls-files", `[ac]${nth}.txt`)).toBe(`a${nth}.txt\nc${nth}.txt`);
    }
    expect(nth).toBeGreaterThan(1);
  }, 240_000);
}
