import { until } from "../../test/support/until.ts";
import { median, predecessor, type Scenarios } from "../figures.ts";
import { coldStarts, createBenchWorld, firstEcho } from "../gestures.ts";

const NODE_ECHO = 'process.stdin.setRawMode(true).on("data", (key) => process.stdout.write(key)); console.log("ready")';

export const scenarios: Scenarios = {
  /** The program that was measured beside codiva 0.5, which tells how this machine compares with that one. */
  async floor() {
    await using world = await createBenchWorld();
    const samples: number[] = [];
    for (let run = 0; run < 7; run++)
      samples.push((await firstEcho(world.terminal(["node", "-e", NODE_ECHO]), "ready")).echoMs);
    return [
      {
        name: "first echo of a Node one-liner",
        value: median(samples),
        unit: "ms",
        against: { name: "0.5's machine", value: 103 },
      },
    ];
  },

  async startup() {
    await using world = await createBenchWorld();
    const { frameMs, echoMs } = await coldStarts(world);
    return [
      { name: "first echoed key", value: echoMs, unit: "ms", against: predecessor(790, 5) },
      { name: "first frame", value: frameMs, unit: "ms", against: { name: "claude agents", value: 131, atMost: 1 } },
    ];
  },

  async "saved:100"() {
    await using world = await createBenchWorld({ maxRunning: 10, parkAfterSeconds: 0 });
    const empty = await coldStarts(world);
    for (let index = 0; index < 100; index++) await world.start(`t${index} deltas=2`);
    await until(async () => (await world.json("ls")).every(({ status }: { status: string }) => status === "completed"));
    const { echoMs } = await coldStarts(world);
    return [
      {
        name: "first echoed key",
        value: echoMs,
        unit: "ms",
        against: { name: "empty start", value: empty.echoMs, atMost: 1.1 },
      },
    ];
  },
};
