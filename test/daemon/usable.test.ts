import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import { runToEnd } from "../../src/platform/script.ts";
import { createLoadWorld } from "../support/load-agent.ts";
import { descendants } from "../support/processes.ts";
import { createRepository } from "../support/repository.ts";
import { until } from "../support/until.ts";

const LOWERED = Math.min(19, getPriority() + 10);
const AS_USUAL = { CODIVA_NICE: "" };

test("an agent runs at a lower priority than the user, and the daemon does not", async () => {
  await using world = await createLoadWorld({ env: AS_USUAL });
  await world.start("forever");
  const daemon = await world.daemonPid();
  const agent = await until(() => descendants(daemon).find(({ command }) => /^\S*node .*stdio$/.test(command)));
  expect(getPriority(agent.pid)).toBe(LOWERED);
  expect(getPriority(daemon)).toBe(getPriority());
});

test("setup and verify run at a lower priority than the user", async () => {
  const note = (file) => `node -p 'os.getPriority()' > ${file}`;
  const config = { mode: "full", setup: note("setup.txt"), verify: note('"$HOME/verify.txt"') };
  await using world = await createLoadWorld({ env: AS_USUAL, config });
  const { id, worktree } = await world.task("deltas=1");
  await world.json("verify", id);
  expect(Number(world.read(worktree, "setup.txt"))).toBe(LOWERED);
  expect(Number(world.read(world.home, "verify.txt"))).toBe(LOWERED);
});

test("CODIVA_NICE says how much lower", async () => {
  await using repository = await createRepository({ env: { CODIVA_NICE: "1" } });
  const place = { cwd: repository.repo, env: repository.env, timeoutMs: 60_000 };
  const { output } = await runToEnd(["node", "-p", "os.getPriority()"], place);
  expect(Number(output)).toBe(Math.min(19, getPriority() + 1));
});

test.if(existsSync("/proc/self/autogroup"))("a command in a Unix session of its own gives way too", async () => {
  await using repository = await createRepository({ env: AS_USUAL });
  const own = readFileSync("/proc/self/autogroup", "utf8");
  const waits = `until grep -q ' nice ${LOWERED}$' /proc/self/autogroup; do sleep 0.1; done`;
  const place = { cwd: repository.repo, env: repository.env, timeoutMs: 60_000 };
  expect((await runToEnd(["sh", "-c", `setsid -w sh -c "${waits}"; exit $?`], place)).code).toBe(0);
  expect(readFileSync("/proc/self/autogroup", "utf8")).toBe(own);
});
