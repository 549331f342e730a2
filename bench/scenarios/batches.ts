import { type Figure, msOf, type Scenarios } from "../figures.ts";
import { createBenchWorld } from "../gestures.ts";

/** The tasks are in stacks of four, and each adds a file. */
async function timesOf(tasks: number): Promise<Map<string, number>> {
  await using world = await createBenchWorld({ verify: "true" }, { LOAD_DELTAS: "0" });
  const times = new Map<string, number>();
  const run = async (name: string, ...args: string[]): Promise<void> =>
    void times.set(name, await msOf(() => world.json(...args)));
  await run("write it and take it to green", "plan", `tasks=${tasks}`, "--until", "green", "--yes", "--wait");
  const ids = (await world.json("ls")).map(({ id }: { id: string }) => id);
  await run("verify it as a whole", "verify", ...ids);
  await run("land it", "plan", "merge", ids[0]);
  await run("undo that", "undo", "--batch");
  return times;
}

export const scenarios: Scenarios = {
  async "plan:40"() {
    const [few, many] = [await timesOf(4), await timesOf(40)];
    return [...many].map(
      ([name, value]): Figure => ({ name, value, unit: "ms", against: { name: "4 tasks", value: few.get(name) ?? 0 } }),
    );
  },
};
