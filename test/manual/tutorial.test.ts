import { expect, test } from "bun:test";
import { createWorld } from "../support/world.ts";
import { line } from "../tui/screen.ts";
import { blocksOf, readPage } from "./page.ts";

const english = readPage("docs/tutorial.md");

test("the tutorial can be followed on the demo, typing what the page says", async () => {
  const [task, toRounding, comment, toTask, digest, exit] = blocksOf(english, "text");
  await using world = await createWorld();
  const app = await world.launch({ args: ["demo"], ready: false });
  await app.sees("Add a shopping cart");

  await app.submit(task);
  await app.sees(line(task, "Completed"));
  app.press("enter");
  await app.sees("Send a follow-up");
  app.press("escape");
  await app.sees(line("Show prices", "Needs an answer"));

  app.press("ctrl+t");
  await app.sees("❯ 1. With a symbol");
  app.press("1");
  await app.sees(line("Show prices", "Completed"));

  await app.submit(toRounding);
  await app.seesNo("Add a shopping cart");
  await app.sees(line("rounding", "Completed"));
  app.press("v");
  await app.sees(/\+ +return Math\.round/);
  app.press("down", "down", "down", "c");
  await app.sees("Comment on src/price.js");
  await app.submit(comment);
  await app.sees(`┃ ${comment}`);
  app.press("S");
  await app.sees(/verify passed +Your request is in[\s\S]*m merge/);

  app.press("m");
  await app.sees("into main?");
  app.press("y");
  await app.sees(line("rounding", "Merged"));

  await app.submit(toTask);
  await app.sees(line(task, "Completed"));
  app.press("L");
  await app.sees(line(task, "Merged"));

  await app.submit("/filter Ship");
  await app.sees(line("Ship for free", "Merged"));
  await app.submit(digest);
  await app.sees("3 landed");
  app.press("escape");
  await app.seesNo("3 landed");
  await app.submit(exit);
  expect(await app.exited).toBe(0);
}, 400_000);

test("the Japanese tutorial has the same commands and keys", () => {
  const keysOf = (page: string) => page.match(/`\w`|Ctrl\+\w|^\/\w+/gm);
  expect(keysOf(readPage("docs/tutorial.ja.md"))).toEqual(keysOf(english));
});
