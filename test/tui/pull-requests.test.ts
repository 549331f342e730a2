import { expect } from "bun:test";
import { commits, createForgeWorld } from "../forge/forge-world.ts";
import { requires } from "../support/requires.ts";
import { line } from "./screen.ts";

requires("gh")("a pull request from the questions that come first, through red and repair, to its merge", async () => {
  await using forge = await createForgeWorld();
  const { world, github, refresh } = forge;
  github.issues.set(7, { title: "Prices are wrong", body: "They round down.", comments: [] });
  const app = await world.launch();
  const { id, branch } = await forge.task(`Cart ${commits("cart.js")}`);
  await app.sees(line("Open pull requests for finished sessions in acme/shop?", "Tab to answer"));
  await app.sees(line("Cart", "Completed"));
  app.press("tab");
  await app.sees("❯ 3. Not now");
  app.press("enter");
  await app.seesNo("Open pull requests");
  expect(github.branches()).toEqual(["main"]);

  await app.command("/pr", { confirm: "open a draft against main of acme/shop?" });
  await app.sees("Pushed: https://github.com/acme/shop/pull/12");
  const [pull] = github.pulls;
  expect(pull).toMatchObject({ branch, draft: true });
  github.setChecks(pull, [{ name: "unit", conclusion: "FAILURE", log: "expected 2, got 3" }]);
  await refresh(id);
  await app.sees(line("Cart", "#12 checks failed"));
  await app.command("/merge-pr");
  await app.sees("#12 is not green (checks failed)");

  app.press("ctrl+f");
  await app.sees("Repair 1 stuck pull request?");
  app.press("y");
  await app.sees("1 of 1 repair");
  await forge.idle(id);
  expect(await forge.lastPrompt(id)).toContain("expected 2, got 3");

  github.setChecks(pull, [{ name: "unit", conclusion: "SUCCESS" }]);
  await refresh(id);
  await app.sees("#12 mergeable");
  await app.command("/merge-pr", { confirm: `Merge #12 on github.com, at ${github.headOf(pull).slice(0, 7)}?` });
  await app.sees(line("Cart", "Merged", "#12 merged"));

  await app.submit("https://github.com/acme/shop/issues/7 and add a test");
  await app.sees(line("Prices are wrong", "Completed"));
  expect(world.model.turns("They round down.")[0]?.prompt).toContain("and add a test");
});
