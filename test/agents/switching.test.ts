import { expect, test } from "bun:test";
import { createWorld } from "../support/world.ts";

test("Claude, Codex, Grok and Claude again share one session, across a restart of the daemon", async () => {
  await using world = await createWorld({ config: { mode: "full" } });
  const { id, worktree, costUsd } = await world.task(
    "TO-CLAUDE [[sh expr 987000 + 654]] [[say CLAUDE-SAID]]",
    "--agent",
    "claude",
  );
  const tell = async (agent, text) => {
    const before = world.model.turns().length;
    if (agent) await world.json("switch", id, agent);
    expect(world.model.turns()).toHaveLength(before);
    await world.json("send", id, text);
    expect(await world.wait(id)).toMatchObject({ status: "completed", worktree });
    return world.model.turns().at(-1);
  };
  const handoffs = ({ text }) => text.match(/<codiva-context>[\s\S]*?<\/codiva-context>/g) ?? [];
  const marks = (text) => [...new Set(text.match(/\b(?:CLAUDE|CODEX|GROK)-SAID|987654/g))].sort();

  const codex = await tell("codex", "TO-CODEX [[say CODEX-SAID]]");
  expect([codex.api, handoffs(codex).map(marks)]).toEqual(["responses", [["CLAUDE-SAID"]]]);
  for (const words of ["TO-CLAUDE", "git status", "git diff", "codiva/"]) expect(handoffs(codex)[0]).toContain(words);
  expect(handoffs(await tell(null, "[[say again]]"))).toHaveLength(1);

  await world.json("daemon", "stop");
  const grok = await tell("grok", "TO-GROK [[say GROK-SAID]]");
  expect([grok.model, handoffs(grok).map(marks)]).toEqual(["grok-4.5", [["CLAUDE-SAID", "CODEX-SAID"]]]);

  await world.killDaemon();
  const claude = await tell("claude", "[[say Back.]]");
  const [handoff, ...more] = handoffs(claude);
  expect([claude.api, more]).toEqual(["anthropic", []]);
  // Tool output is in no handoff, so only Claude's own conversation can have it.
  expect(marks(claude.text.replace(handoff, ""))).toEqual(["987654", "CLAUDE-SAID"]);
  expect(handoff.match(/^Agent: .*/gm)).toEqual(["Agent: CODEX-SAID", "Agent: again", "Agent: GROK-SAID"]);

  const log = await world.log(id);
  expect(log.filter(({ kind }) => kind === "divider").map(({ to }) => to)).toEqual(["codex", "grok", "claude"]);
  expect(log.filter(({ kind }) => kind === "assistant")).toHaveLength(5);
  expect((await world.json("show", id)).costUsd).toBeGreaterThan(costUsd);
});
