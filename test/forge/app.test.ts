import { expect } from "bun:test";
import { requires } from "../support/requires.ts";
import type { Terminal } from "../support/terminal.ts";
import { commits, createForgeWorld } from "./forge-world.ts";
import type { StoredPull } from "./stand-in.ts";

async function answer(app: Terminal, choice: string) {
  app.press("tab");
  await app.sees(choice);
  app.click(choice);
  app.press("enter");
}

requires("gh")("the app asks about autoPr, shows each state on the row, repairs and merges", async () => {
  await using forge = await createForgeWorld();
  const { world, github, call } = forge;
  const question = "Open pull requests for finished sessions in acme/shop?";
  const { id } = await forge.task(`[[title Add a cart]] ${commits("cart.js")}`);

  const first = await world.launch({ cols: 140, ready: false });
  await first.sees(question);
  await answer(first, "Not now");
  await first.seesNo(question);
  await forge.turn(id, "Anything else");
  expect([await call("pr.questions", {}), github.branches()]).toEqual([[], ["main"]]);
  await first.kill();

  const app = await world.launch({ cols: 140 });
  await forge.turn(id, "And again");
  await app.sees(question);
  await answer(app, "Always");
  await app.sees("#12 mergeable");
  const pull = github.pulls[0] as StoredPull;
  const shows = async (words: string) => {
    await forge.refresh(id);
    await app.sees(`#12 ${words}`);
  };
  github.setChecks(pull, [{ name: "test" }]);
  await shows("checks running");
  github.outage = "bad gateway";
  await shows("checks running (could not check)");
  github.outage = null;
  pull.mergeable = "CONFLICTING";
  await shows("conflicting");
  pull.mergeable = "MERGEABLE";
  github.setChecks(pull, [{ name: "test", conclusion: "FAILURE", log: "It failed" }]);
  await shows("checks failed");

  app.press("ctrl+f");
  await app.sees("#12 checks failed: Add a cart");
  app.press("y");
  await app.sees("1 of 1");
  await forge.idle(id);
  expect(await forge.lastPrompt(id)).toContain("It failed");

  github.setChecks(pull, [{ name: "test", conclusion: "SUCCESS" }]);
  pull.changesRequested = "No";
  await shows("changes requested");
  pull.changesRequested = undefined;
  await shows("mergeable");
  await app.command("/merge-pr", { confirm: `${github.headOf(pull).slice(0, 7)}?` });
  await app.sees("#12 merged");
  expect(pull.state).toBe("MERGED");
});
