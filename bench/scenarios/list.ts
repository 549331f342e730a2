import { connect } from "node:net";
import { pathsOf } from "../../src/platform/paths.ts";
import type { World } from "../../test/support/world.ts";
import { echoFigures, median, type Scenarios } from "../figures.ts";
import { createBenchWorld, keyEchoes, settle, stream } from "../gestures.ts";
import { pssMb, type Resources, resources } from "../resources.ts";

async function measure(sessions: number): Promise<Resources & { echoes: number[] }> {
  await using world = await createBenchWorld();
  const app = await world.launch();
  await stream(world, app, sessions);
  return { ...(await resources(world, app, 10)), echoes: await keyEchoes(app) };
}

/** Watches every row and every log, and never reads a byte. */
async function stalledClient(world: World): Promise<Disposable> {
  const calls = [
    { method: "session.watch", params: { all: true } },
    ...(await world.json("ls")).map(({ id }: { id: string }) => ({ method: "log.watch", params: { id, limit: 1 } })),
  ];
  const socket = connect(pathsOf(world.env).socket).pause();
  for (const [id, call] of calls.entries()) socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...call })}\n`);
  return { [Symbol.dispose]: () => socket.destroy() };
}

/** The median of readings a second apart, since each garbage collection moves a single one. */
async function steady(read: () => number | Promise<number>, seconds: number): Promise<number> {
  const readings: number[] = [];
  while (readings.length < seconds) {
    readings.push(await read());
    await settle(1);
  }
  return median(readings);
}

export const scenarios: Scenarios = {
  async "long:list:200"() {
    const [few, many] = [await measure(50), await measure(200)];
    const name = "50 sessions";
    return [
      { name: "CPU", value: many.cpuPercent, unit: "%", against: { name, value: few.cpuPercent, atMost: 4 } },
      { name: "PSS", value: many.pssMb, unit: "MB", against: { name, value: few.pssMb } },
      ...echoFigures(many.echoes, name, few.echoes, null),
    ];
  },

  /** Ten sessions send 2,000 deltas a second, all of which the stalled client has asked for. */
  async "long:stalled-client"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    await stream(world, app, 10, 200);
    const daemon = (await world.daemonPid()) ?? 0;
    const usualEchoes = await keyEchoes(app);
    const usualPss = await steady(() => pssMb([daemon]), 9);
    using _ = await stalledClient(world);
    await settle(10);
    const echoes = await keyEchoes(app);
    const against = { name: "before it", value: usualPss, atMost: 1.1 };
    return [
      { name: "daemon's PSS after 30 s", value: await steady(() => pssMb([daemon]), 9), unit: "MB", against },
      ...echoFigures(echoes, "before it", usualEchoes),
    ];
  },

  async "long:30-minutes"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    await stream(world, app, 50);
    const start = performance.now();
    const pssAtMinute = async (minute: number): Promise<number> => {
      await Bun.sleep(start + minute * 60_000 - performance.now());
      const running = (await world.json("ls")).filter(({ status }: { status: string }) => status === "running");
      if (running.length < 50) throw new Error(`Only ${running.length} sessions still run`);
      return steady(async () => (await resources(world, app, 0)).pssMb, 21);
    };
    const against = { name: "minute 5", value: await pssAtMinute(5), atMost: 1.1 };
    return [{ name: "PSS with 50 sessions streaming", value: await pssAtMinute(30), unit: "MB", against }];
  },
};
