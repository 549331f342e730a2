import { descendants } from "../../test/support/processes.ts";
import type { World } from "../../test/support/world.ts";
import { echoFigures, msOf, type Scenarios } from "../figures.ts";
import { createBenchWorld, keyEchoes, settle } from "../gestures.ts";

const SESSIONS = 10;
const KEYS = 30;

/** A program of the user's, in a terminal of its own, that needs one core for a moment. */
const usersProgram = (world: World): Promise<number> =>
  msOf(() => world.terminal(["awk", "BEGIN { for (n = 0; n < 1e7; n++); }"]).exited);

type Sample = { programMs: number; echoes: number[] };

async function measure(nice: string): Promise<Record<"idle" | "busy", Sample>> {
  await using world = await createBenchWorld({ parkAfterSeconds: 600 }, { CODIVA_NICE: nice, LOAD_DELTAS: "0" });
  const sessions = await Promise.all(Array.from({ length: SESSIONS }, () => world.task("Ready")));
  const [app, client, daemon] = [await world.launch(), await world.connect(), await world.daemonPid()];
  const sample = async (): Promise<Sample> => {
    await settle(1.5);
    return { programMs: await usersProgram(world), echoes: await keyEchoes(app, KEYS) };
  };
  const idle = await sample();
  await Promise.all(sessions.map(({ id }) => client.call("session.send", { id, text: "burn=30 deltas=9999 rate=1" })));
  const burning = (): number =>
    descendants(daemon ?? 0).filter(({ command }) => command.startsWith("sh -c while")).length;
  for (let tries = 0; burning() < SESSIONS && tries < 100; tries++) await settle(0.2);
  const busy = await sample();
  if (burning() < SESSIONS) throw new Error("The sessions did not all keep a core busy");
  return { idle, busy };
}

export const scenarios: Scenarios = {
  async "busy:10"() {
    const [{ idle, busy }, level] = [await measure(""), await measure("0")];
    const against = { name: "idle", value: idle.programMs };
    return [
      { name: "a program of yours", value: busy.programMs, unit: "ms", against },
      { name: "the same with `CODIVA_NICE=0`", value: level.busy.programMs, unit: "ms", against },
      ...echoFigures(busy.echoes, "idle", idle.echoes, null),
    ];
  },
};
