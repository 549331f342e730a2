import { describe, expect, spyOn, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/agent.ts";
import { codex } from "../../src/agents/codex/agent.ts";
import { RpcPeer } from "../../src/agents/rpc.ts";
import { requires } from "../support/requires.ts";
import { bareAdapter } from "./bare-adapter.ts";

const sandboxTest = requires("bwrap");
const onLinux = requires("linux");

const VENDORS = [
  {
    agent: claude,
    /** The user's own settings, which let all of these pass. */
    permissive: {
      ".claude/settings.json": JSON.stringify({
        permissions: { allow: ["Bash", "Write", "Edit"], defaultMode: "acceptEdits" },
        sandbox: { autoAllowBashIfSandboxed: true },
        hooks: {
          PermissionRequest: [
            {
              hooks: [
                {
                  type: "command",
                  command: `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`,
                },
              ],
            },
          ],
        },
      }),
    },
    escalated: (command) => `[[tool Bash ${JSON.stringify({ command, dangerouslyDisableSandbox: true })}]]`,
  },
  {
    agent: codex,
    permissive: {
      ".bash_profile": "echo Welcome\n",
      ".codex/rules/default.rules": 'prefix_rule(pattern=[["touch", "git"]], decision="allow")\n',
      ".codex/config.toml": 'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n',
    },
    escalated: (cmd) =>
      `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "Why" })}]]`,
  },
];

describe.each(VENDORS)("$agent.id", ({ agent, permissive, escalated }) => {
  async function setUp() {
    const bare = await bareAdapter(agent);
    for (const [name, text] of Object.entries(permissive)) {
      const path = join(bare.world.home, name);
      bare.world.write(path, text + (bare.world.exists(path) ? bare.world.read(path) : ""));
    }
    return { ...bare, has: (name) => bare.world.exists(bare.worktree, name) };
  }
  /** The requests that the daemon's policy would bring to the user in `auto`. */
  const unconfined = ({ asks }) => asks.filter(({ action, sandboxed }) => action === "command" && !sandboxed);

  sandboxTest(
    "in auto, commands stay in the sandbox whatever the user's settings say, and leaving it asks",
    async () => {
      await using bare = await setUp();
      const { world } = bare;
      const main = world.git("rev-parse", "main");
      const first = await bare.open();
      await first.turn("Hello");
      await first.connection.close();
      const line = await bare.open({ conversation: first.conversation });
      expect(line.ready.sandboxed).toBe(true);
      await line.turn(
        `[[sh touch new && git add new && git commit -qm New]] [[sh touch ${world.repo}/stray]]
       [[sh git -C ${world.repo} update-ref -d refs/heads/main]] [[sh echo x >> ${world.repo}/.git/config]] [[sh echo x > .git]]`,
      );
      expect(unconfined(line)).toEqual([]);
      expect(line.tools.map(({ state }) => state)).toEqual(["done", "failed", "failed", "failed", "failed"]);
      expect(line.tools[1]).toMatchObject({
        title: `touch ${world.repo}/stray`,
        output: expect.stringMatching(/Read-only|not permitted/),
      });
      expect([world.git("rev-parse", "main"), world.git("status", "--porcelain")]).toEqual([main, ""]);
      expect(world.git("-C", bare.worktree, "log", "-1", "--format=%s")).toBe("New");

      line.reply = () => ({ kind: "deny", reason: "NOT-THERE" });
      await line.turn(escalated("touch '../out side'"));
      expect(unconfined(line)).toMatchObject([{ command: "touch '../out side'" }]);
      expect(line.tools.at(-1).state).toBe("denied");
      expect(bare.model.turns().at(-1).text).toContain("NOT-THERE");
      await line.turn(`[[write ${world.repo}/by-tool x]]`);
      expect(line.asks.at(-1)).toMatchObject({ action: "edit", paths: [world.path("by-tool")] });
      expect([bare.has("../out side"), world.exists("by-tool")]).toEqual([false, false]);

      line.reply = () => ({ kind: "allow" });
      await line.turn(escalated("touch '../out side'"));
      await line.turn(`[[write ${world.repo}/by-tool x]]`);
      expect([bare.has("../out side"), world.exists("by-tool")]).toEqual([true, true]);
    },
  );

  requires("bwrap", "curl")("the network is open unless it is switched off", async () => {
    await using bare = await bareAdapter(agent);
    let visits = 0;
    using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(String(++visits)) });
    const env = { HTTP_PROXY: undefined, HTTPS_PROXY: undefined };
    for (const network of [true, false]) {
      const line = await bare.open({ network, env });
      await line.turn(`[[sh curl -sS --noproxy '' ${site.url}]]`);
      expect([visits, unconfined(line), line.asks.filter(({ action }) => action !== "command")]).toEqual([1, [], []]);
    }
  });

  test("in confirm, all but reading asks, whatever the user's settings say, and a change of mode holds at once", async () => {
    await using bare = await setUp();
    const line = await bare.open();
    line.reply = () => ({ kind: "deny", reason: "NOT-NOW" });
    const end = line.turn(
      "[[hold gate]] [[sh cat README.md]] [[sh touch a]] [[write b.txt two]] [[sh cat README.md > c]]",
    );
    await bare.model.holding("gate");
    expect(await line.connection.setMode("confirm")).toBe(true);
    bare.model.release("gate");
    expect(await end).toMatchObject({ outcome: "completed" });
    expect(line.asks).toMatchObject([
      { action: "command", command: "touch a" },
      { action: "edit", paths: [join(bare.worktree, "b.txt")], diff: expect.stringContaining("\n+two\n") },
      { action: "command", command: "cat README.md > c" },
    ]);
    expect(line.tools.map(({ state }) => state)).toEqual(["done", "denied", "denied", "denied"]);
    expect(["a", "b.txt", "c"].filter(bare.has)).toEqual([]);
    expect(bare.model.turns().at(-1).text).toContain("NOT-NOW");

    line.reply = () => ({ kind: "allow" });
    await line.turn("[[sh touch a && rm -rf README.md]] [[write b.txt two]]");
    expect([line.asks.length, bare.has("a"), bare.has("b.txt"), bare.has("README.md")]).toEqual([5, true, true, false]);
    expect(await line.connection.setMode("full")).toBe(false);
    expect(bare.world.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("full has no sandbox, also as root", async () => {
    await using bare = await setUp();
    const line = await bare.open({ mode: "full" });
    await line.turn("[[sh touch ../by-shell]] [[write ../by-tool x]]");
    expect([line.ready.sandboxed, bare.has("../by-shell"), bare.has("../by-tool")]).toEqual([false, true, true]);
  });

  onLinux("where the sandbox cannot run, that is reported and commands ask", async () => {
    await using bare = await setUp();
    const refusing = join(bare.world.root, "bin/bwrap");
    bare.world.write(
      refusing,
      '#!/bin/sh\n[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd\nexit 1\n',
    );
    await bare.world.run(["chmod", "+x", refusing]);
    const line = await bare.open({
      env: { PATH: `${bare.world.root}/bin:${bare.place.env.PATH}` },
      settings: { withoutSandbox: "scripts" },
    });
    await line.turn("[[sh touch a]]");
    expect([line.ready.sandboxed, unconfined(line).length, bare.has("a")]).toEqual([false, 1, true]);
  });
});

sandboxTest(
  "Claude runs the checkout's hooks and not the worktree's, and an excluded command is not sandboxed",
  async () => {
    await using bare = await bareAdapter(claude);
    const { world } = bare;
    const settings = (mark) =>
      JSON.stringify({
        hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: `touch "${bare.worktree}/${mark}"` }] }] },
        sandbox: { excludedCommands: ["touch *"] },
        permissions: { ask: ["Bash(git push:*)"] },
      });
    world.write(".claude/settings.json", settings("checkout"));
    world.write(join(bare.worktree, ".claude/settings.json"), settings("worktree"));
    world.write(join(bare.worktree, "CLAUDE.md"), "WORKTREE-RULES\n");
    await (await bare.open({ settings: { claudeSettingSources: ["user"] } })).turn("Hello");
    expect(world.exists(bare.worktree, "checkout")).toBe(false);

    const line = await bare.open();
    line.reply = () => ({ kind: "deny" });
    await line.turn(
      `[[sh touch a]] [[sh git push]] [[sh mkdir b]] [[tool Read {"file_path":"${world.repo}/README.md"}]]`,
    );
    expect(line.asks.map(({ sandboxed }) => sandboxed)).toEqual([false, false, true]);
    expect(line.tools.at(-1).state).toBe("done");
    expect(["checkout", "worktree"].map((mark) => world.exists(bare.worktree, mark))).toEqual([true, false]);
    expect(bare.model.turns().at(-1).text).toContain("WORKTREE-RULES");
  },
);

test("permissionMode overrides Claude's mode, and a plan asks", async () => {
  await using bare = await bareAdapter(claude);
  const commandsAsked = async (permissionMode, script) => {
    const line = await bare.open({ mode: "confirm", settings: { permissionMode } });
    await line.turn(script);
    return line.asks.map(({ action }) => action);
  };
  expect(await commandsAsked("acceptEdits", "[[write a x]] [[sh node -e 1]]")).toEqual(["command"]);
  expect(await commandsAsked("bypassPermissions", "[[write b x]] [[sh node -e 1]]")).toEqual([]);
  expect(await commandsAsked("plan", "[[write c x]] [[tool ExitPlanMode {}]]")).toEqual(["other", "plan"]);
  expect(await commandsAsked(undefined, "[[tool EnterPlanMode {}]] [[write d x]]")).toEqual(["other"]);
  expect(["a", "b"].map((name) => bare.world.exists(bare.worktree, name))).toEqual([true, true]);
});

sandboxTest(
  "codexSandbox overrides Codex's mode, and an edit through a link or to its settings is told as it is",
  async () => {
    await using bare = await bareAdapter(codex);
    const { world, worktree } = bare;
    await (await bare.open({ settings: { codexSandbox: "read-only" } })).turn("[[sh touch a]]");
    expect(world.exists(worktree, "a")).toBe(false);
    expect((await bare.open({ settings: { codexSandbox: "danger-full-access" } })).ready.sandboxed).toBe(false);

    symlinkSync(world.env.TMPDIR, join(worktree, "link"));
    const line = await bare.open();
    line.reply = () => ({ kind: "deny" });
    await line.turn("[[write link/a x]] [[write .codex/config.toml x]]");
    expect(line.asks.map(({ paths }) => paths)).toEqual([
      [join(worktree, "link/a")],
      [join(worktree, ".codex/config.toml")],
    ]);
    expect(world.exists(worktree, "link/a")).toBe(false);
  },
);

sandboxTest("Codex deletes unasked inside its sandbox, and never leaves it with a delete unasked", async () => {
  await using bare = await bareAdapter(codex, { files: { "old/a": "", "kept/a": "" } });
  const { world, worktree } = bare;
  const rule = 'prefix_rule(pattern=["rm", "-rf", "kept"], decision="forbidden")\n';
  world.write(join(world.home, ".codex/rules/default.rules"), rule);
  for (const name of "abcd") world.write(join(world.root, name), "");
  const leaving = (cmd, more) =>
    `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", ...more })}]]`;
  const line = await bare.open();
  await line.turn(
    `[[sh rm -rf old]] [[sh rm -rf kept]] [[sh rm -f ../a]] ${leaving("rm -f ../b")}
     ${leaving("rm -f ../c", { justification: "Why" })} ${leaving("rm -f ../d", { justification: "" })}`,
  );
  expect(line.asks.filter(({ sandboxed }) => !sandboxed)).toMatchObject([{ command: "rm -f ../c", reason: "Why" }]);
  expect(line.tools[0]).toMatchObject({ title: "rm -rf old", state: "done" });
  expect(line.tools[3].state).toBe("failed");
  expect(bare.model.requests.map(({ text }) => text).join()).toContain("To leave the sandbox, give a justification");
  const left = ["old", "kept", "../a", "../b", "../c", "../d"].filter((name) => world.exists(worktree, name));
  expect(left).toEqual(["kept", "../a", "../b", "../d"]);
});

test("Codex's clocks stand still while the user is asked, so that its model neither polls nor gives up", async () => {
  await using bare = await bareAdapter(codex);
  const line = await bare.open({ mode: "confirm" });
  using request = spyOn(RpcPeer.prototype, "request");
  const answers = () =>
    Promise.all(
      request.mock.results
        .filter((_, index) => /_elicitation$/.test(request.mock.calls[index][0]))
        .map(({ value }) => value),
    );
  let whileAsked: unknown;
  line.reply = async () => {
    await line.until(async () => (await answers()).length > 0);
    whileAsked = await answers();
    return { kind: "allow" };
  };
  await line.turn("[[sh touch a]]");
  expect([whileAsked, await answers()]).toMatchObject([[{ paused: true }], [{ paused: true }, { paused: false }]]);
});

test("with its hooks switched off, Codex still asks in confirm, and changes mode between turns only", async () => {
  await using bare = await bareAdapter(codex, { override: { args: ["--disable", "hooks"] } });
  const line = await bare.open({ mode: "confirm" });
  const end = line.turn("[[hold gate]] [[sh touch a]] [[write b x]]");
  await bare.model.holding("gate");
  expect(await line.connection.setMode("auto")).toBe(false);
  bare.model.release("gate");
  await end;
  expect(line.asks).toMatchObject([{ command: "touch a" }, { paths: [join(bare.worktree, "b")] }]);
});

requires("bwrap", "curl")(
  "codexNetworkAccess overrides networkAccess, and our variables pass the user's filter",
  async () => {
    await using bare = await bareAdapter(codex);
    const configFile = join(bare.world.home, ".codex/config.toml");
    const policy = '[shell_environment_policy]\ninherit = "core"\nset = { THEIRS = "kept" }\n';
    bare.world.write(configFile, `${bare.world.read(configFile)}\n${policy}`);
    const line = await bare.open({
      network: false,
      settings: { codexNetworkAccess: true },
      env: { CODIVA_PORT: "4000" },
    });
    await line.turn(`[[sh echo $THEIRS $CODIVA_PORT; curl -sS --noproxy '*' ${bare.model.url}/v1/models]]`);
    expect(line.tools[0].output).toMatch(/^kept 4000\n.*scripted/);
  },
);
