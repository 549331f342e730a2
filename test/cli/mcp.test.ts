import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { isAlive } from "../support/processes.ts";
import { requires } from "../support/requires.ts";
import { createWorld } from "../support/world.ts";
import { startSshd } from "./sshd.ts";

test("the official MCP client runs a task, and can neither approve nor raise a mode", async () => {
  await using world = await createWorld({ config: { mode: "confirm" } });
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({ command: world.bin, args: ["mcp"], env: world.env, cwd: world.repo });
  await client.connect(transport);
  const server = transport.pid ?? 0;
  const attempt = (name: string, args: Record<string, unknown>) => client.callTool({ name, arguments: args });
  const call = async (name: string, args: Record<string, unknown> = {}) => {
    const { isError, content, structuredContent } = await attempt(name, args);
    if (isError) throw new Error(content[0].text);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  };
  try {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["start", "list", "wait", "read", "send", "diff"]);
    expect(await world.daemonPid()).toBeNull();
    expect((await attempt("start", { prompt: "x", mode: "full" })).isError).toBe(true);
    await expect(call("read", { id: "nothing" })).rejects.toThrow("nothing");

    const { id } = await call("start", {
      prompt: "[[sh seq 20000 > big.txt; seq 3000]] [[hold last]] [[say All done]]",
    });
    expect(await call("wait", { ids: [id] })).toMatchObject({
      timedOut: false,
      sessions: [{ status: "awaiting_permission" }],
    });
    await call("send", { id, text: "yes" });
    expect((await call("list")).sessions).toMatchObject([{ id, status: "awaiting_permission" }]);
    await world.json("allow", id);
    await world.model.holding("last");
    expect(await call("wait", { ids: [id], timeoutSeconds: 0.01 })).toMatchObject({ timedOut: true });
    world.model.release("last");
    expect((await call("wait", { ids: [id] })).sessions[0].status).toBe("completed");

    await world.killDaemon();
    const { entries, total, next } = await call("read", { id });
    expect({ total, next }).toEqual({ total: entries.length, next: null });
    expect(entries.map(({ text }) => text)).toEqual(
      expect.arrayContaining(["yes", expect.stringContaining("All done")]),
    );
    const tool = entries.find(({ kind }) => kind === "tool");
    expect(tool.body).not.toContain("\n3000");
    expect(await call("read", { id, from: tool.seq, limit: 1 })).toMatchObject({
      entries: [{ body: expect.stringContaining("\n3000") }],
      next: tool.seq + 1,
    });

    const parts = [await call("diff", { id })];
    while (parts.at(-1).next) parts.push(await call("diff", { id, offset: parts.at(-1).next }));
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.map(({ patch }) => patch).join("")).toBe((await world.codiva("diff", id)).stdout);
  } finally {
    await client.close();
  }
  expect(isAlive(server)).toBe(false);
});

test("start can ask for green, and goes no further even where the user's default lands", async () => {
  await using world = await createWorld({ config: { agent: "codex", mode: "full", verify: "true", until: "landed" } });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: world.bin, args: ["mcp"], env: world.env, cwd: world.repo }),
  );
  const start = (more = {}) => client.callTool({ name: "start", arguments: { prompt: "[[sh touch a.txt]]", ...more } });
  try {
    for (const until of ["landed", "pr"]) expect((await start({ until })).isError).toBe(true);
    for (const asked of [{ until: "green" }, {}]) {
      const { id } = (await start(asked)).structuredContent;
      expect(await world.wait(id)).toMatchObject({ until: "green", status: "completed", verify: "passed" });
    }
  } finally {
    await client.close();
  }
});

test("start can send a task to a host", async () => {
  await using world = await createWorld({ config: { hosts: { box: ["false"] } } });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: world.bin, args: ["mcp"], env: world.env, cwd: world.repo }),
  );
  const { structuredContent } = await client.callTool({ name: "start", arguments: { prompt: "Cart", on: "box" } });
  await client.close();
  expect(structuredContent.runsOn).toBe("box");
});

requires("sshd", "ssh")("with --host, it runs a task in a clone on that machine", async () => {
  await using remote = await createWorld();
  using sshd = await startSshd(remote);
  await using local = await createWorld({ config: { hosts: { box: sshd.prefix } } });
  const client = new Client({ name: "test", version: "1" });
  const args = ["mcp", "--host", `box:${remote.repo}`];
  await client.connect(new StdioClientTransport({ command: local.bin, args, env: local.env, cwd: local.repo }));
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
  const { id } = await call("start", { prompt: "[[write cart.js there]]" });
  await call("wait", { ids: [id] });
  expect((await call("diff", { id })).patch).toContain("+there");
  expect([await remote.json("ls"), await local.daemonPid()]).toMatchObject([[{ id }], null]);
});
