import { until } from "../../test/support/until.ts";
import { median, percentile, predecessor, type Scenarios } from "../figures.ts";
import { createBenchWorld, keyEchoes, settle, submitTasks } from "../gestures.ts";
import { resources } from "../resources.ts";

export const scenarios: Scenarios = {
  async "list:0"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    await settle();
    const { cpuPercent, pssMb } = await resources(world, app, 20);
    return [
      { name: "CPU", value: cpuPercent, unit: "%", against: predecessor(1.6, 8) },
      { name: "PSS", value: pssMb, unit: "MB" },
    ];
  },

  async "list:50"() {
    await using world = await createBenchWorld();
    const app = await world.launch();
    const enterToRow = await submitTasks(app, 50, "rate=20");
    await until(
      async () =>
        (await world.json("ls")).filter(({ status }: { status: string }) => status === "running").length === 50,
    );
    await settle();
    const { cpuPercent, pssMb } = await resources(world, app);
    const echoes = await keyEchoes(app);
    return [
      { name: "CPU", value: cpuPercent, unit: "%", against: predecessor(29, 5) },
      { name: "PSS", value: pssMb, unit: "MB", against: predecessor(316, 2.5) },
      { name: "key echo p50", value: median(echoes), unit: "ms", against: predecessor(42, 10) },
      { name: "key echo p99", value: percentile(echoes, 0.99), unit: "ms", against: predecessor(65, 4) },
      { name: "Enter to row", value: median(enterToRow), unit: "ms", against: predecessor(18, 2) },
    ];
  },
};
