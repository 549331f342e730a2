import type { World } from "../../test/support/world.ts";
import { type Figure, median, type Scenarios } from "../figures.ts";
import { createBenchWorld } from "../gestures.ts";

async function commandMs(world: World, argv: string[]): Promise<number> {
  const samples: number[] = [];
  for (let run = 0; run < 21; run++) {
    const start = performance.now();
    const { code, stderr } = await world.run(argv);
    if (code !== 0) throw new Error(stderr);
    samples.push(performance.now() - start);
  }
  return median(samples);
}

export const scenarios: Scenarios = {
  async commands() {
    await using world = await createBenchWorld();
    const { id } = await world.task("t0 deltas=2");
    world.write("../empty.ts", "");
    const against = {
      name: "empty Bun script",
      value: await commandMs(world, [process.execPath, "../empty.ts"]),
      atMost: 3,
    };
    const figures: Figure[] = [];
    for (const args of [["ls"], ["show", id]]) {
      figures.push({
        name: `codiva ${args[0]}`,
        value: await commandMs(world, [world.bin, ...args]),
        unit: "ms",
        against,
      });
    }
    return figures;
  },
};
