import { expect } from "bun:test";
import { dirname } from "node:path";
import { commits, createForgeWorld } from "../forge/forge-world.ts";
import { requires } from "../support/requires.ts";
import { line, program } from "./screen.ts";

requires("gh")("a pull request from the questions that come first, through red and repair, to its merge", async () => {
  await using forge = await createForgeWorld();
  const { world, github, refresh } = forge;
  github.issues.set(7, { title: "Prices are wrong", body: "They round down.", comments: [] });
  const app = await world.launch({ cols: 140 });
  const { id, branch } = await forge.task(`Cart ${commits("cart.js")}`);
  await app.sees(line("Open pull requests for finished sessions in acme/shop?", "Tab to answer"));
  await app.sees(line("Cart", "Completed"));
  await app.sees(/^Tab answer/m);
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
  await app.sees("#12 checks failed · draft");
  await app.sees("/fix-ci sends the failing checks of #12");
  app.resize(80, 24);
  await app.sees(/Cart.*#12 ✗[\s\S]*#12 checks failed/);
  app.resize(140, 40);
  await app.command("/merge");
  await app.sees("This merges locally, and #12 stays open");
  app.press("n");
  await app.command("/merge-pr");
  await app.sees("#12 is not green (checks failed)");

  await app.command("/fix-ci");
  await app.sees("Sent to the agent");
  expect(await forge.idle(id)).toMatchObject({ turns: 2 });
  pull.threads = [{ path: "cart.js", line: 1, comments: ["Name it basket"] }];
  await app.command("/fix-review");
  await forge.seen(id, ({ turns, status }) => turns === 3 && status === "completed");
  expect(await forge.lastPrompt(id)).toContain("Name it basket");

  app.press("ctrl+f");
  await app.sees("Repair 1 stuck pull request?");
  await app.sees("#12 checks failed: Cart");
  app.press("y");
  await app.sees("1 of 1 repair");
  await forge.idle(id);
  expect(await forge.lastPrompt(id)).toContain("expected 2, got 3");

  const shows = async (words: string) => {
    await refresh(id);
    await app.sees(`#12 ${words}`);
  };
  github.setChecks(pull, [{ name: "unit" }]);
  await shows("checks running");
  github.outage = "bad gateway";
  await shows("checks running (could not check)");
  github.outage = null;
  pull.mergeable = "CONFLICTING";
  await shows("conflicting");
  Object.assign(pull, { mergeable: "MERGEABLE", changesRequested: "No" });
  github.setChecks(pull, [{ name: "unit", conclusion: "SUCCESS" }]);
  await shows("changes requested");
  pull.changesRequested = undefined;
  await shows("mergeable");
  await app.command("/merge-pr", { confirm: `Merge #12 on github.com, at ${github.headOf(pull).slice(0, 7)}?` });
  await app.sees(line("Cart", "Merged", "#12 merged"));

  await app.submit("https://github.com/acme/shop/issues/7 and add a test");
  await app.sees(line("Prices are wrong", "Completed"));
  expect(world.model.turns("They round down.")[0]?.prompt).toContain("and add a test");

  // "Not now" has held for every turn so far, and ends with the app.
  expect(await forge.call("pr.questions", {})).toEqual([]);
  await app.kill();
  const next = await world.launch();
  const later = await forge.task(`Later ${commits("later.js")}`);
  await next.sees("Tab to answer");
  next.press("tab", "1");
  await forge.seen(later.id, ({ pr }) => pr?.draft);
});

requires("gh")(
  "the question about pull requests closes in every app, once an answer or the setting settles it",
  async () => {
    for (const settledBy of ["answer", "setting"]) {
      await using forge = await createForgeWorld();
      const { world, github } = forge;
      const { id } = await forge.task(`Cart ${commits("cart.js")}`);
      const apps = await Promise.all([world.launch(), world.launch(), world.launch()]);
      for (const app of apps) await app.sees("Tab to answer");
      const [answering, reading] = apps;
      reading.press("tab");
      await reading.sees("❯ 3. Not now");
      if (settledBy === "answer") answering.press("tab", "2");
      else await world.codiva("config", "set", "autoPr", "true");
      for (const app of apps) await app.seesNo("Open pull requests");
      if (settledBy === "answer") expect(github.branches()).toEqual(["main"]);
      else await forge.seen(id, ({ pr }) => pr?.draft);
    }
  },
);

requires("gh")("why a merge failed here is forgotten once the pull request is merged", async () => {
  await using forge = await createForgeWorld({ config: { autoPr: false } });
  const { world } = forge;
  const { id } = await forge.task(`Cart ${commits("cart.js")}`);
  const pull = await forge.open(id);
  world.git("config", "core.hooksPath", dirname(program(world, "commit-msg", "false")));
  await world.codiva("merge", id, "--strategy", "squash");
  await forge.seen(id, ({ error }) => error?.code === "commitMessageRefused");
  pull.state = "MERGED";
  await forge.refresh(id);
  expect(await forge.call("session.get", { id })).toMatchObject({ group: "done", error: null });
});
