// npm run bench [-- NAME...] runs the scenarios whose names start with a NAME, by default all but the `long:` ones.
// Each file in scenarios/ exports `scenarios`, and is found by being there.
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { HEADER, rowOf, type Scenarios } from "./figures.ts";

const folder = join(import.meta.dir, "scenarios");
const all: Scenarios = {};
for (const file of [...new Bun.Glob("*.ts").scanSync(folder)].sort()) {
  Object.assign(all, (await import(join(folder, file))).scenarios);
}

const wanted = process.argv.slice(2);
const chosen = Object.entries(all).filter(([name]) =>
  wanted.length === 0 ? !name.startsWith("long:") : wanted.some((start) => name.startsWith(start)),
);
if (chosen.length === 0) throw new Error(`No such scenario. There are: ${Object.keys(all).join(", ")}`);

console.log(`${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}, Bun ${Bun.version}\n\n${HEADER}`);
for (const [name, scenario] of chosen) {
  try {
    for (const figure of await scenario()) console.log(rowOf(name, figure));
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
}
console.log(
  "\nA scaled baseline comes from the machine of docs/performance.md, and was multiplied by the ratio of `floor`.",
);
