import { expect, test } from "bun:test";
import { createWorld } from "../support/world.ts";

test("a race of the real Claude, Codex and Grok is compared, picked and landed from the app", async () => {
  await using world = await createWorld({ config: { mode: "full", verify: "test -f answer.txt" } });
  // Each writes the name of its own branch, so that the winner's work can be told from the others'.
  const prompt = "Answer it [[sh git branch --show-current > answer.txt]] [[say All **done** here]]";
  const racers = await world.json("race", "--agents", "claude,codex,grok", prompt);
  for (const { id } of racers) await world.status(id, (session) => session.verify === "passed");
  const [, codex] = racers;

  const app = await world.launch();
  await app.sees("Answer it");
  app.press("tab", "c");
  const thrice = (cell: string) => new RegExp(`(│ ${cell} *){3}`);
  await app.sees(/claude.*│.*codex.*│.*grok/);
  for (const cell of ["Completed", "✓ verify passed", "1 file \\+1", "\\d+s", "answer.txt", "All done here"]) {
    await app.sees(thrice(cell));
  }
  await app.sees(/Tokens +│ [\d.k]+ in, [\d.k]+ out/);
  await app.sees(/Cost +│ <?\$/);

  app.click("codex");
  await app.sees("❯ codex");
  app.press("enter");
  await app.sees(`+ ${codex.branch}`);
  app.press("escape");
  await app.sees("❯ codex");

  app.resize(40, 10);
  await app.sees(/‹ 2\/3 ›\s+│ ❯ codex/);
  app.resize(120, 40);
  await app.sees(thrice("Completed"));
  app.press("p");
  await app.sees(/Keep .*codex.*\?/);
  app.press("y");
  await app.sees("Send a follow-up");
  await app.command("/merge", { confirm: true });
  await world.status(codex.id, "merged");
  expect(world.read("answer.txt")).toBe(`${codex.branch}\n`);
  const statuses = await Promise.all(racers.map(async ({ id }) => (await world.json("show", id)).status));
  expect(statuses).toEqual(["discarded", "merged", "discarded"]);
});
