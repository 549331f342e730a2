import { join } from "node:path";
import { openDesk } from "../../test/landing/desk.ts";
import { type Figure, msOf, type Scenarios } from "../figures.ts";

const SESSIONS = 20;

/** Each session adds one file, which no run has seen. The one at `failing` makes `verify` fail. */
async function landAll(
  failing: number | null,
  runSeconds: number,
  atMost: { runs: number; time?: number },
): Promise<Figure[]> {
  const verify = `echo run >> "$ROOT/runs"; sleep ${runSeconds}; ! test -e bad`;
  await using desk = await openDesk({ config: { verify, mode: "full" } });
  const { world, client } = desk;
  const sessions = await Promise.all(Array.from({ length: SESSIONS }, (_, at) => desk.session(`Task ${at}`)));
  const ids = sessions.map(({ id }) => id);
  const oneRunMs = await msOf(() => client.call("landing.verify", { id: ids[0] ?? "" }));
  world.write(join(world.root, "runs"), "");
  for (const [at, session] of sessions.entries())
    desk.write(session, { [at === failing ? "bad" : `f${at}`]: `${at}\n` });

  let landed = 0;
  const ms = await msOf(async () => {
    landed = (await client.call("landing.merge", { ids })).filter(({ ok }) => ok).length;
  });
  if (landed !== SESSIONS - (failing === null ? 0 : 1)) throw new Error(`${landed} sessions landed`);
  const runs = world.read(world.root, "runs").split("\n").length - 1;
  return [
    { name: "runs of verify", value: runs, unit: "runs", against: { name: "one run", value: 1, atMost: atMost.runs } },
    { name: "in all", value: ms, unit: "ms", against: { name: "one run", value: oneRunMs, atMost: atMost.time } },
  ];
}

export const scenarios: Scenarios = {
  "landing:20": () => landAll(null, 10, { runs: 1, time: 2 }),
  "landing:20, one fails": async () => (await landAll(12, 0, { runs: 8 })).slice(0, 1),
};
