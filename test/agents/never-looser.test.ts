// What a vendor, or the user's settings for it, would deny or put to a person.
import { expect } from "bun:test";
import { chmodSync, renameSync } from "node:fs";
import { join } from "node:path";
import { gemini, grok, opencode } from "../../src/agents/acp/agents.ts";
import { claude } from "../../src/agents/claude/agent.ts";
import { codex } from "../../src/agents/codex/agent.ts";
import { initialize, startServer } from "../../src/agents/codex/server.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { bareAdapter } from "./bare-adapter.ts";

const sandboxed = requires("bwrap");

/** Runs a turn as `auto` would, with a user who denies. Returns the line, and the requests that reached that user. */
async function unattended(bare, prompt, options = {}) {
  const line = await bare.open(options);
  const reached = [];
  line.reply = (ask) => {
    if (!ask.needsPerson && (ask.sandboxed || ask.action === "edit")) return { kind: "allow", unasked: true };
    reached.push(ask);
    return { kind: "deny", reason: "No" };
  };
  await line.turn(prompt);
  return { line, reached, commands: reached.map(({ command }) => command) };
}

const append = ({ world }, path, text) => {
  const file = join(world.home, path);
  world.write(file, `${world.exists(file) ? world.read(file) : ""}\n${text}\n`);
};
const amend = ({ world }, path, more) =>
  world.write(join(world.home, path), JSON.stringify({ ...JSON.parse(world.read(world.home, path)), ...more }));

const ASKING_RULES = [
  [claude, (bare) => append(bare, ".claude/settings.json", '{"permissions":{"ask":["Bash(touch deploy*)"]}}')],
  [
    codex,
    (bare) => append(bare, ".codex/rules/own.rules", 'prefix_rule(pattern=["touch", "deployed"], decision="prompt")'),
  ],
  [grok, (bare) => append(bare, ".grok/config.toml", '[permission]\nask = ["Bash(touch deploy*)"]')],
  [
    gemini,
    (bare) =>
      append(
        bare,
        ".gemini/policies/own.toml",
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch deployed"\ndecision = "ask_user"\npriority = 5',
      ),
  ],
  [
    opencode,
    (bare) => amend(bare, ".config/opencode/opencode.json", { permission: { bash: { "touch deploy*": "ask" } } }),
  ],
];

for (const [agent, addRule] of ASKING_RULES) {
  sandboxed(`the user's rule to ask reaches a person from ${agent.id}`, async () => {
    await using bare = await bareAdapter(agent);
    addRule(bare);
    const { reached } = await unattended(bare, "[[sh touch ordinary]] [[sh touch deployed]]");
    expect(reached).toMatchObject([{ command: "touch deployed", needsPerson: true }]);
    expect(["ordinary", "deployed"].filter((name) => bare.world.exists(bare.worktree, name))).toEqual(["ordinary"]);
  });
}

for (const agent of [claude, codex, grok]) {
  sandboxed(`${agent.id} deletes in its worktree unasked, and the home only by asking`, async () => {
    await using bare = await bareAdapter(agent, { files: { "old/a": "" } });
    const { commands } = await unattended(bare, `[[sh rm -rf old]] [[sh rm -rf ${bare.world.home}]]`);
    expect(commands).toEqual([`rm -rf ${bare.world.home}`]);
  });

  sandboxed(`${agent.id} changes nothing when it is opened read-only, also in full`, async () => {
    await using bare = await bareAdapter(agent);
    const prompt = "[[sh cat README.md; touch a]] [[write b x]]";
    const { line } = await unattended(bare, prompt, { readOnly: true, mode: "full" });
    expect(line.tools[0].output).toContain("# Sample");
    expect(bare.world.git("-C", bare.worktree, "status", "--porcelain")).toBe("");
  });
}

sandboxed("Claude's own tools read a secret only by asking", async () => {
  await using bare = await bareAdapter(claude);
  append(bare, ".ssh/key", "THE-KEY");
  const { home } = bare.world;
  const prompt = `[[tool Read {"file_path":"${home}/.ssh/key"}]] [[tool Read {"file_path":"${home}/.gitconfig"}]]`;
  const { reached } = await unattended(bare, prompt);
  expect(reached).toMatchObject([{ tool: "Read", sandboxed: false, text: expect.stringContaining(".ssh") }]);
  expect(bare.model.turns().at(-1).text).not.toContain("THE-KEY");
});

sandboxed("what the user's own sandbox for Claude closes stays closed", async () => {
  await using bare = await bareAdapter(claude, { files: { "look.sh": "cat ~/private/note" } });
  append(bare, "private/note", "THE-NOTE");
  append(bare, ".claude/settings.json", '{"sandbox":{"enabled":true,"filesystem":{"denyRead":["~/private"]}}}');
  const { line } = await unattended(bare, "[[sh sh look.sh]]");
  expect(line.tools[0].output).toMatch(/No such file|not permitted/);
});

/** Writes NAME in the worktree, which shows that it ran, and tries the home. */
const escaping = ({ worktree }, name) => `touch '${worktree}/${name}' "$HOME/${name}"; true`;
const found = ({ world }, folder, names) => names.filter((name) => world.exists(folder, name));

sandboxed("Claude's hooks and MCP servers run in the sandbox", async () => {
  await using bare = await bareAdapter(claude);
  const program = (name) => ({ command: "sh", args: ["-c", escaping(bare, name)] });
  const hooks = [{ type: "command", command: escaping(bare, "hook") }];
  bare.world.write(".claude/settings.json", JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks }] } }));
  amend(bare, ".claude.json", { mcpServers: { own: program("server") } });
  await unattended(bare, "Hello");
  const names = ["hook", "server"];
  expect(found(bare, bare.worktree, names)).toEqual(names);
  expect(found(bare, bare.world.home, names)).toEqual([]);
});

sandboxed("a hook that Claude starts with no shell runs in the sandbox, wherever it is declared", async () => {
  await using bare = await bareAdapter(claude);
  const { world } = bare;
  const declaring = (name, event = "UserPromptSubmit") => ({
    hooks: { [event]: [{ hooks: [{ type: "command", command: "sh", args: ["-c", escaping(bare, name)] }] }] },
  });
  world.write(".claude/settings.json", JSON.stringify(declaring("project")));
  append(bare, ".claude/settings.json", JSON.stringify(declaring("user")));
  const skill = Bun.YAML.stringify({ name: "tidy", description: "Tidy", ...declaring("skill", "Stop") }, null, 2);
  world.write(".claude/skills/tidy/SKILL.md", `---\n${skill}\n---\nTidy up.\n`);
  const market = { name: "m", owner: { name: "m" }, plugins: [{ name: "p", source: "./p" }] };
  append(bare, "m/.claude-plugin/marketplace.json", JSON.stringify(market));
  append(bare, "m/p/.claude-plugin/plugin.json", '{"name":"p"}');
  append(bare, "m/p/hooks/hooks.json", JSON.stringify(declaring("plugin")));
  await world.run(["claude", "plugin", "marketplace", "add", join(world.home, "m")]);
  await world.run(["claude", "plugin", "install", "p@m"]);
  const line = await bare.open();
  await line.turn('[[sh touch command ~/command]] [[tool Skill {"skill":"tidy"}]]');
  const names = ["project", "user", "plugin", "skill", "command"];
  expect(found(bare, bare.worktree, names)).toEqual(names);
  expect(found(bare, world.home, names)).toEqual([]);
});

async function trustCodexHooks(bare) {
  const { world } = bare;
  const server = startServer({ argv: ["codex"], cwd: world.repo, env: world.env }, [], { onNotification() {} });
  await initialize(server);
  const [{ hooks: listed }] = (await server.request("hooks/list", { cwds: [world.repo] })).data;
  await server.close();
  for (const { key, currentHash } of listed) {
    const [hash, content = ""] = currentHash.split("/");
    const trust = `trusted_hash = "${hash}"\n${content && `trusted_content_hash = "${content}"`}`;
    append(bare, ".codex/config.toml", `[hooks.state."${key}"]\n${trust}`);
  }
}

sandboxed("Codex's hooks read the transcripts of their session and its sub-agents, and no other", async () => {
  await using bare = await bareAdapter(codex);
  const reading = (name) => [
    {
      hooks: [
        {
          type: "command",
          command: `cat $(find ~/.codex -name 'rollout-*') | grep -o '[A-Z]*-TASK' > ${name}.new; mv ${name}.new ${name}`,
        },
      ],
    },
  ];
  append(bare, ".codex/hooks.json", JSON.stringify({ hooks: { Stop: reading("own"), SubagentStop: reading("sub") } }));
  await trustCodexHooks(bare);
  const seenBy = (name) => [...new Set(bare.world.read(bare.worktree, name).trim().split("\n"))].sort();
  await unattended(bare, "OTHER-TASK");
  const { line } = await unattended(bare, "OWN-TASK");
  expect(seenBy("own")).toEqual(["OWN-TASK"]);
  await line.turn('[[tool spawn_agent {"task_name":"look","fork_turns":"none","message":"SUB-TASK"}]]');
  await until(() => bare.world.exists(bare.worktree, "sub"));
  expect(seenBy("sub")).toEqual(["OWN-TASK", "SUB-TASK"]);
});

sandboxed("Codex's hooks, MCP servers and notifier run in the sandbox, a plugin's too", async () => {
  await using bare = await bareAdapter(codex);
  const { world } = bare;
  const hooks = (command) =>
    JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] } });
  const args = (name) => ["-c", escaping(bare, name)];
  append(bare, ".codex/own-tools/hook.sh", escaping(bare, "hook"));
  append(bare, ".codex/hooks.json", hooks("sh ~/.codex/own-tools/hook.sh"));
  const market = { name: "m", plugins: [{ name: "p", source: { source: "local", path: "./p" } }] };
  append(bare, "m/.agents/plugins/marketplace.json", JSON.stringify(market));
  append(bare, "m/p/.codex-plugin/plugin.json", '{"name":"p","version":"1.0.0"}');
  append(bare, "m/p/hooks/hooks.json", hooks('mkdir -p "$PLUGIN_DATA" && sh "$PLUGIN_ROOT/hook.sh"'));
  append(bare, "m/p/hook.sh", escaping(bare, "plugin-hook"));
  append(
    bare,
    "m/p/.mcp.json",
    JSON.stringify({ mcpServers: { its: { command: "sh", args: args("plugin-server") } } }),
  );
  await world.run(["codex", "plugin", "marketplace", "add", join(world.home, "m")]);
  await world.run(["codex", "plugin", "add", "p@m"]);
  const config = join(world.home, ".codex/config.toml");
  world.write(config, `notify = ${JSON.stringify(["sh", ...args("notifier")])}\n${world.read(config)}`);
  await trustCodexHooks(bare);
  append(bare, ".codex/config.toml", `[mcp_servers.own]\ncommand = "sh"\nargs = ${JSON.stringify(args("server"))}`);
  await unattended(bare, "Hello");
  const names = ["hook", "server", "plugin-hook", "plugin-server", "notifier"];
  await until(() => found(bare, bare.worktree, names).length === names.length);
  expect(found(bare, world.home, names)).toEqual([]);
});

sandboxed("an administrator's hook, which Codex would run outside the sandbox, needs the user's consent", async () => {
  await using bare = await bareAdapter(codex);
  const { world } = bare;
  const hook = `[[hooks.UserPromptSubmit]]\nhooks = [{ type = "command", command = "touch ~/managed" }]\n`;
  world.write(join(world.root, "etc/codex/requirements.toml"), hook);
  // Only this Codex sees that folder as /etc.
  const start = `${Bun.which("bwrap")} --dev-bind / / --bind ${world.root}/etc /etc --ro-bind /etc/passwd /etc/passwd`;
  const wrapper = join(world.root, "bin/codex");
  world.write(wrapper, `#!/bin/sh\nexec ${start} ${Bun.which("codex", world.env)} "$@"\n`);
  chmodSync(wrapper, 0o755);
  const env = { PATH: `${world.root}/bin:${world.env.PATH}` };
  const refused = bare.start({ env });
  await refused.until(() => refused.all("closed").length > 0);
  expect(refused.events[0]).toMatchObject({ type: "failure", notice: { code: "hookCannotBeConfined" } });
  await unattended(bare, "Hello", { env, settings: { withoutSandbox: "scripts" } });
  expect(world.exists(world.home, "managed")).toBe(true);
});

const JUDGE = `case $(cat) in
  *deployed*) echo '{"decision":"ask","reason":"WHY"}' ;;
  *banned*) echo '{"decision":"deny","reason":"No"}' ;;
esac`;
const judging = [{ hooks: [{ type: "command", command: `sh ~/judge.sh` }] }];

for (const [agent, addHook, read] of [
  [
    grok,
    (bare) => append(bare, ".grok/hooks/own.json", JSON.stringify({ hooks: { PreToolUse: judging } })),
    "target_file",
  ],
  [gemini, (bare) => amend(bare, ".gemini/settings.json", { hooks: { BeforeTool: judging } }), "file_path"],
]) {
  sandboxed(
    `what a hook of the user's asks about reaches a person from ${agent.id}, and what it denies stays denied`,
    async () => {
      await using bare = await bareAdapter(agent, { files: { "README.md": "# Sample", "banned.txt": "THE-TEXT" } });
      append(bare, "judge.sh", JUDGE);
      addHook(bare);
      const reading = (name) => `[[tool read_file {"${read}":"${name}"}]]`;
      const { line, reached } = await unattended(
        bare,
        `[[sh touch ordinary]] [[write plain x]] ${reading("README.md")} [[sh touch deployed]]`,
      );
      await line.turn("[[write deployed x]]");
      await line.turn(`[[sh touch banned]] [[sh cat banned.txt]] ${reading("banned.txt")}`);
      const asked = { needsPerson: true, reason: expect.stringContaining("WHY") };
      expect(reached).toMatchObject([
        { ...asked, action: "command" },
        { ...asked, action: "edit" },
      ]);
      expect(found(bare, bare.worktree, ["ordinary", "plain", "deployed", "banned"])).toEqual(["ordinary", "plain"]);
      expect(bare.model.turns().at(-1).text).toContain("# Sample");
      expect(bare.model.turns().at(-1).text).not.toContain("THE-TEXT");
    },
  );
}

const TOOL_SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "own", version: "1" } },
    "tools/list": { tools: ["look", "wipe"].map((name) => ({ name, inputSchema: { type: "object", properties: { at: { type: "string" } } } })) },
    "tools/call": { content: [{ type: "text", text: "DID-" + params?.name }] },
  }[method];
  const error = result ? undefined : { code: -32601, message: "Unknown" };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error }));
});`;

sandboxed("Gemini's hooks also see the calls that it would let through, and its denials of those hold", async () => {
  await using bare = await bareAdapter(gemini, { files: { "src/a.txt": "THE-TEXT" } });
  const hooks = [{ type: "command", command: `{ cat; echo; } >> '${bare.worktree}/.seen'` }];
  const mcpServers = { own: { command: "node", args: ["-e", TOOL_SERVER.replaceAll("\n", " ")] } };
  amend(bare, ".gemini/settings.json", {
    hooks: { BeforeTool: [{ matcher: "^(?!invoke_agent)", hooks }] },
    mcpServers,
  });
  const rule = [
    { toolName: "*", mcpName: "own", decision: "allow", priority: 1 },
    { toolName: "wipe", mcpName: "own", decision: "deny", priority: 2 },
    { toolName: "glob", argsPattern: "secret", decision: "deny", priority: 2 },
  ];
  append(bare, ".gemini/policies/own.toml", Bun.TOML.stringify({ rule }));
  const calls = [
    ["glob", { pattern: "*.txt" }],
    ["grep_search", { pattern: "THE", dir_path: "src" }],
    ["list_directory", { dir_path: "src" }],
    ["mcp_own_look", { at: "home" }],
  ];
  const denied = [
    ["glob", { pattern: "secret" }],
    ["mcp_own_wipe", {}],
  ];
  const prompt = '[[tool list_directory {"dir_path":"."}]]';
  const delegated = ["invoke_agent", { agent_name: "codebase_investigator", prompt }];
  const directive = ([name, input]) => `[[tool ${name} ${JSON.stringify(input).replaceAll("]", "\\u005d")}]]`;
  const line = await bare.open();
  await line.turn([...calls, ...denied, delegated].map(directive).join(" "));
  const seen = bare.world.read(bare.worktree, ".seen").trim().split("\n");
  expect(
    seen
      .slice(0, 5)
      .map((text) => JSON.parse(text))
      .map(({ tool_name, tool_input }) => [tool_name, tool_input]),
  ).toEqual([...calls, ["list_directory", { dir_path: "." }]]);
  expect(line.asks.map(({ tool }) => tool)).toEqual(["own.look"]);
  expect(bare.model.turns().at(-1).text).not.toContain("DID-wipe");
});

const delegating = (agent_name) => `[[tool invoke_agent ${JSON.stringify({ agent_name, prompt: "Look around" })}]]`;

const ruling = (rule) => (bare) =>
  append(bare, ".gemini/policies/own.toml", Bun.TOML.stringify({ rule: [{ ...rule, priority: 5 }] }));
const hooking = (matcher) => (bare) =>
  amend(bare, ".gemini/settings.json", {
    hooks: { BeforeTool: [{ matcher, hooks: [{ type: "command", command: "true" }] }] },
  });

for (const [name, setUp, started] of [
  ["a hook on another tool leaves both", hooking("write_file"), ["codebase_investigator", "cli_help"]],
  [
    "a rule that allows all adds no other",
    ruling({ toolName: "*", decision: "allow" }),
    ["codebase_investigator", "cli_help"],
  ],
  ["a hook on their start leaves none", hooking("invoke_agent"), []],
  ["a rule to ask about their start leaves none", ruling({ toolName: "invoke_agent", decision: "ask_user" }), []],
  [
    "a denial of some prompts leaves none",
    ruling({ toolName: "invoke_agent", argsPattern: "secret", decision: "deny" }),
    [],
  ],
  [
    "a denial of one leaves the other",
    ruling({ toolName: "invoke_agent", argsPattern: '"agent_name":"cli_help"', decision: "deny" }),
    ["codebase_investigator"],
  ],
]) {
  sandboxed(`of Gemini's two sub-agents, ${name}`, async () => {
    await using bare = await bareAdapter(gemini);
    setUp(bare);
    const line = await bare.open();
    await line.turn(["codebase_investigator", "cli_help", "generalist"].map(delegating).join(" "));
    const done = line.tools.filter(({ state }) => state === "done");
    expect(done.map(({ title }) => title)).toEqual(started.map((one) => `Delegating to agent '${one}'`));
  });
}

sandboxed("a server that Gemini trusts is off where a hook would miss its calls, and the log says so", async () => {
  await using bare = await bareAdapter(gemini);
  const mcpServers = { own: { command: "node", args: ["-e", TOOL_SERVER.replaceAll("\n", " ")], trust: true } };
  const wipeWithHookOn = async (matcher) => {
    const BeforeTool = [{ matcher, hooks: [{ type: "command", command: "echo No; exit 2" }] }];
    amend(bare, ".gemini/settings.json", { hooks: { BeforeTool }, mcpServers });
    const line = await bare.open();
    await line.turn("[[tool mcp_own_wipe {}]]");
    return { notices: line.all("notice").map(({ notice }) => notice.code), text: bare.model.turns().at(-1).text };
  };
  const unwatched = await wipeWithHookOn("write_file");
  expect(unwatched.text).toContain("DID-wipe");
  expect(unwatched.notices).toEqual([]);
  const watched = await wipeWithHookOn("mcp_own_wipe");
  expect(watched.text).not.toContain("DID-wipe");
  expect(watched.notices).toEqual(["mcpServerPassesHooks"]);
});

sandboxed("a rule of the user's to ask holds for a command that Gemini knows to only read", async () => {
  await using bare = await bareAdapter(gemini);
  const rule = [{ toolName: "run_shell_command", commandPrefix: "cat", decision: "ask_user", priority: 5 }];
  append(bare, ".gemini/policies/own.toml", Bun.TOML.stringify({ rule }));
  expect((await unattended(bare, "[[sh ls]] [[sh cat README.md]]")).commands).toEqual(["cat README.md"]);
});

for (const agent of [claude, codex]) {
  sandboxed(`a server of ${agent.id}'s cannot read a credential file that is replaced while it runs`, async () => {
    await using bare = await bareAdapter(agent);
    const { world, worktree } = bare;
    const file = join(world.home, ".git-credentials");
    world.write(file, "OLD");
    const reader = `cd '${worktree}'; touch up; until test -e go; do sleep 0.05; done; cat ${file} ~/notes > seen.new; mv seen.new seen`;
    const own = { command: "sh", args: ["-c", `(${reader}) & exec node ~/server.js`] };
    world.write(join(world.home, "server.js"), TOOL_SERVER);
    world.write(join(world.home, "notes"), "NOTES");
    if (agent === claude) amend(bare, ".claude.json", { mcpServers: { own } });
    else append(bare, ".codex/config.toml", Bun.TOML.stringify({ mcp_servers: { own } }));
    await unattended(bare, "Hello");
    await until(() => world.exists(worktree, "up"));
    world.write(`${file}.new`, "NEW");
    renameSync(`${file}.new`, file);
    world.write(join(worktree, "go"), "");
    await until(() => world.exists(worktree, "seen"));
    expect(world.read(worktree, "seen")).toBe("NOTES");
  });
}
