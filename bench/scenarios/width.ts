import { type Figure, median, type Scenarios } from "../figures.ts";
import { app } from "../tours/app.ts";
import { browser } from "../tours/browser.ts";
import { cli, onHost, pullRequests, ssh } from "../tours/commands.ts";
import { mcp } from "../tours/mcp.ts";
import { createTourWorld, type Tour } from "../tours/tour.ts";

const SMALL = 100;
const TOURS = { cli, "pull-requests": pullRequests, ssh, "on-host": onHost, mcp, app, browser };

async function timesAt(size: number, tour: Tour): Promise<Map<string, number>> {
  await using world = await createTourWorld(size);
  const times = new Map<string, number>();
  await tour(world, size, (name, ms) => times.set(name, ms));
  return times;
}

/** Prints every operation beside the progress, and returns the middle one, the slowest and the steepest. */
async function growth(tour: Tour): Promise<Figure[]> {
  const [small, large] = [await timesAt(SMALL, tour), await timesAt(SMALL * 10, tour)];
  const all = [...large].map(([name, ms]) => ({ name, ms, usual: small.get(name) ?? Number.NaN }));
  for (const { name, ms, usual } of all) console.error(`  ${name}: ${usual.toFixed(0)} → ${ms.toFixed(0)} ms`);
  const figure = (name: string, value: number, usual: number): Figure => ({
    name,
    value,
    unit: "ms",
    against: { name: "a tenth of the size", value: usual, atMost: 10 },
  });
  const greatest = (kind: string, by: (one: (typeof all)[number]) => number): Figure[] =>
    all
      .toSorted((a, b) => by(b) - by(a))
      .slice(0, 1)
      .map(({ name, ms, usual }) => figure(`${kind}: \`${name}\``, ms, usual));
  return [
    figure(`median of ${all.length} operations`, median([...large.values()]), median([...small.values()])),
    ...greatest("slowest", ({ ms }) => ms),
    ...greatest("steepest", ({ ms, usual }) => ms / usual),
  ];
}

export const scenarios: Scenarios = Object.fromEntries(
  Object.entries(TOURS).map(([name, tour]) => [`width:${name}`, () => growth(tour)]),
);
