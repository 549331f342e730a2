import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { msOf } from "../figures.ts";
import { largeSession, type Tour } from "./tour.ts";

export const mcp: Tour = async (world, size, note) => {
  const id = await largeSession(world, size, "big");
  await world.json("config", "set", "verify", "true");
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: world.bin, args: ["mcp"], env: world.env, cwd: world.repo }),
  );
  const call = async (name: string, args: Record<string, unknown>): Promise<Record<string, unknown>> => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(JSON.stringify(content));
    return structuredContent as Record<string, unknown>;
  };
  const calls = { list: {}, send: { id, text: "Next" }, wait: { ids: [id] }, read: { id }, diff: { id } };
  for (const [name, args] of Object.entries(calls)) note(name, await msOf(() => call(name, args)));
  const starts = { start: {}, "start, until green": { until: "green" }, "start, stacked": { stack: id } };
  for (const [name, options] of Object.entries(starts)) {
    const started = (): Promise<Record<string, unknown>> => call("start", { prompt: "file=small", ...options });
    note(name, await msOf(async () => call("wait", { ids: [(await started()).id] })));
  }
  await client.close();
};
