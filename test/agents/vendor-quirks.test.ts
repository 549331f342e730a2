// Where a vendor's program meets a gateway, a terminal, or another version of itself.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/agent.ts";
import { codex } from "../../src/agents/codex/agent.ts";
import { requires } from "../support/requires.ts";
import { createWorld } from "../support/world.ts";
import { bareAdapter } from "./bare-adapter.ts";

/** Puts a `claude` first on PATH whose input and output go through these commands. Returns that PATH. */
function filterClaude(world, input, output = "cat") {
  const path = join(world.root, "bin/claude");
  world.write(path, `#!/bin/sh\n${input} | "${Bun.which("claude", world.env)}" "$@" | ${output}\n`);
  chmodSync(path, 0o755);
  return `${world.root}/bin:${world.env.PATH}`;
}

test("behind a gateway that drops Claude's check of a call, planning asks a person and goes on", async () => {
  await using bare = await bareAdapter(claude);
  const line = await bare.open({ planning: true });
  await line.turn("[[sh node -p 6*7]] [[say Planned.]]");
  expect(line.asks).toMatchObject([{ command: "node -p 6*7", needsPerson: true }]);
  expect(line.finals).toMatchObject([{ type: "result", outcome: "completed" }]);
});

test("with a cloud's login gone, Claude shows the code of its sign-in, and then asks for a login", async () => {
  await using bare = await bareAdapter(claude);
  const { world, model } = bare;
  world.write(join(world.home, ".claude/settings.json"), JSON.stringify({ awsAuthRefresh: "echo ABCD-EFGH; exit 1" }));
  const env = {
    CLAUDE_CODE_USE_BEDROCK: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: model.url,
    ANTHROPIC_BEDROCK_BASE_URL: model.url,
  };
  const line = await bare.open({ env });
  expect(await line.turn("Hello")).toMatchObject({ type: "failure", cause: "auth" });
  expect(line.all("notice").map(({ notice }) => notice.params?.message)).toContain("ABCD-EFGH");
});

test("Claude is told that a person wrote the prompt", async () => {
  await using world = await createWorld();
  world.env.PATH = filterClaude(world, `tee -a ${world.root}/heard`);
  await world.task("Hello", "--agent", "claude");
  const heard = world
    .read(world.root, "heard")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(heard.filter(({ type }) => type === "user")).toMatchObject([{ origin: { kind: "human" } }]);
});

requires("linux")("a Claude that lacks every undocumented call still works, changes its model and stops", async () => {
  await using bare = await bareAdapter(claude);
  const unknown = "s/(get_settings|generate_session_title|get_usage|get_task_output|cancel_queued)/unknown_\\1/";
  const input = `sed -uE '${unknown}' | tee ${bare.world.root}/heard`;
  const PATH = filterClaude(bare.world, input, "grep -v --line-buffered command_lifecycle");
  const line = await bare.open({ env: { PATH }, titleFor: "A task" });
  await line.turn("[[write a.txt one]]");
  expect(await line.connection.setModel(null)).toBe(true);
  await line.turn("/effort low");
  await line.until(() => line.all("chosen").length > 0);
  expect(line.all("chosen")).toMatchObject([{ choices: { effort: "low" } }]);
  line.connection.send({ text: "[[sh touch started; sleep 600]]", images: [] });
  await line.until(() => bare.world.exists(bare.worktree, "started"));
  await line.until(() => bare.world.read(bare.world.root, "heard").includes("unknown_get_task_output"));
  line.connection.interrupt();
  await line.until(() => line.finals.length === 3);
  expect(line.finals.map(({ outcome }) => outcome)).toEqual(["completed", "completed", "cancelled"]);
  expect(new Set(bare.world.read(bare.world.root, "heard").match(/unknown_\w+/g)).size).toBe(5);
});

for (const [mode, unconfined, answer] of [
  ["auto", false, "open"],
  ["confirm", false, "closed"],
  ["auto", true, "closed"],
])
  requires("bwrap")(
    `in ${mode} with${unconfined ? " no" : " a"} sandbox, the input of Codex's commands is ${answer}`,
    async () => {
      await using bare = await bareAdapter(codex);
      const line = await bare.open({ mode, unconfined });
      const cmd = "test -t 0 && echo open || echo closed";
      await line.turn(`[[tool exec_command ${JSON.stringify({ cmd, tty: true })}]]`);
      expect(line.tools).toMatchObject([{ title: cmd, output: expect.stringMatching(`^${answer}`) }]);
    },
  );
