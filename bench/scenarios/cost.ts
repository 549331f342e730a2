import { baselineMemory, scaled } from "../baseline.ts";
import { median, medians, percentile, type Scenarios } from "../figures.ts";
import { createBenchWorld, EMPTY_INPUT, keyEchoes, settle, stream, submitTasks, timed, timeTo } from "../gestures.ts";
import { resources } from "../resources.ts";

export const scenarios: Scenarios = {
  async startup() {
    await using world = await createBenchWorld();
    const [echo = 0, list = 0] = await medians(7, [timeTo("echoMs", world), timeTo("listMs", world)]);
    return [
      { name: "first echoed key", value: echo, unit: "ms", against: scaled(624, 8) },
      { name: "daemon started and list filled", value: list, unit: "ms" },
    ];
  },

  async "list:50"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    await stream(world, app, 50);
    const { cpuPercent, pssMb } = await resources(world, app, 10);
    const echoes = await keyEchoes(app);
    return [
      { name: "CPU", value: cpuPercent, unit: "%", against: scaled(23.7, 6) },
      { name: "PSS", value: pssMb, unit: "MB", against: baselineMemory(297, 2.5) },
      { name: "key echo p50", value: median(echoes), unit: "ms", against: scaled(39.7, 10) },
      { name: "key echo p99", value: percentile(echoes, 0.99), unit: "ms", against: scaled(51.2, 8) },
    ];
  },

  /** 2,000 messages, each with a tool call and its result, and more streaming in. */
  async "detail:6000"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    await submitTasks(app, 1, "burst=2000 rate=20");
    await settle();
    app.press("tab");
    await settle(0.5);
    // A row may quote the log too, so the list must be gone.
    const openMs = await timed(app, "\r", (screen) => /case-\d+/.test(screen) && !screen.includes(EMPTY_INPUT));
    const { cpuPercent, pssMb } = await resources(world, app);
    return [
      { name: "first open", value: openMs, unit: "ms", against: scaled(183, 10) },
      { name: "CPU", value: cpuPercent, unit: "%" },
      { name: "PSS", value: pssMb, unit: "MB" },
    ];
  },
};
