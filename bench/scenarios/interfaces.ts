import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { startSshd } from "../../test/cli/sshd.ts";
import type { World } from "../../test/support/world.ts";
import { seed } from "../../test/tui/screen.ts";
import { type Figure, median, type Scenarios } from "../figures.ts";
import { createBenchWorld } from "../gestures.ts";

const RUNS = 9;

async function medianMs(job: () => Promise<unknown>): Promise<number> {
  const samples: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await job();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

async function succeed(world: World, args: string[]): Promise<void> {
  const { code, stderr } = await world.codiva(...args);
  if (code !== 0) throw new Error(stderr);
}

/** Times each call through each interface, with `size` sessions, 20 times that in log entries and 100 in diff lines. */
async function timesAt(size: number): Promise<Map<string, number>> {
  await using world = await createBenchWorld();
  seed(world, Array(size - 1).fill({}));
  const { id, worktree } = await world.task(`t0 burst=${size * 10} deltas=1`);
  world.write(`${worktree}/big.txt`, Array.from({ length: size * 100 }, (_, n) => `line ${n}\n`).join(""));
  using sshd = await startSshd(world);
  await using local = await createBenchWorld({ hosts: { box: sshd.prefix } });
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: world.bin, args: ["mcp"], env: world.env, cwd: world.repo }),
  );

  const times = new Map<string, number>();
  for (const args of [["ls"], ["show", id], ["log", id], ["diff", id]]) {
    times.set(`CLI ${args[0]}`, await medianMs(() => succeed(world, args)));
    times.set(`ssh ${args[0]}`, await medianMs(() => succeed(local, ["--host", `box:${world.repo}`, ...args])));
  }
  times.set("ssh alone", await medianMs(() => local.run([...sshd.prefix, "true"])));
  for (const [name, args] of Object.entries({ list: {}, read: { id }, diff: { id } })) {
    const call = async (): Promise<void> => {
      const { isError, content } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(JSON.stringify(content));
    };
    times.set(`MCP ${name}`, await medianMs(call));
  }
  await client.close();
  return times;
}

export const scenarios: Scenarios = {
  async interfaces() {
    const [small, large] = [await timesAt(100), await timesAt(1000)];
    return [...large].map(
      ([name, value]): Figure => ({
        name: `${name}: 1,000 sessions, 20,000 entries, 100,000 lines`,
        value,
        unit: "ms",
        against: { name: "a tenth of that", value: small.get(name) ?? Number.NaN, atMost: 10 },
      }),
    );
  },
};
