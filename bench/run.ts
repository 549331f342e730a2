// npm run bench [-- NAME...] runs the scenarios whose names start with a NAME, by default all but the `long:` ones.
// It prints the tables of docs/performance.md, and with UPDATE_DOCS=1 also writes their rows there.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join } from "node:path";
import { HEADER, rowOf, type Scenarios } from "./figures.ts";

const PAGE = join(import.meta.dir, "../docs/performance.md");

/** The page's tables, with the files in scenarios/ that fill each. Any other file belongs to `growth`. */
const TABLES: Record<string, string[]> = {
  waiting: ["landing.ts", "outcomes.ts"],
  cost: ["cost.ts"],
  busy: ["busy.ts"],
  growth: [],
  width: ["width.ts"],
  elsewhere: ["elsewhere.ts"],
};

/** Changes the text between `<!-- NAME -->` and `<!-- /NAME -->`. */
function rewrite(name: string, change: (lines: string[]) => string[]): void {
  const block = new RegExp(`(?<=<!-- ${name} -->\n)[^]*?(?=\n<!-- /${name} -->)`);
  const page = readFileSync(PAGE, "utf8").replace(block, (text) => change(text.split("\n")).join("\n"));
  if (process.env.UPDATE_DOCS) writeFileSync(PAGE, page);
}

const folder = join(import.meta.dir, "scenarios");
const files = [...new Bun.Glob("*.ts").scanSync(folder)].sort();
const tableOf = (file: string): string => Object.keys(TABLES).find((name) => TABLES[name]?.includes(file)) ?? "growth";
const all: { table: string; name: string; run: Scenarios[string] }[] = [];
for (const table of Object.keys(TABLES)) {
  for (const file of files.filter((one) => tableOf(one) === table)) {
    const { scenarios }: { scenarios: Scenarios } = await import(join(folder, file));
    all.push(...Object.entries(scenarios).map(([name, run]) => ({ table, name, run })));
  }
}

const wanted = process.argv.slice(2);
const isLong = (name: string): boolean => name.startsWith("long:");
const chosen = all.filter(({ name }) =>
  wanted.length === 0 ? !isLong(name) : wanted.some((it) => name.startsWith(it)),
);
if (chosen.length === 0) throw new Error(`No such scenario. There are: ${all.map(({ name }) => name).join(", ")}`);

const machine =
  `The figures are from one run on ${availableParallelism()} cores (${cpus()[0]?.model}, Linux ${process.arch}, ` +
  `Bun ${Bun.version}), begun at a load of ${loadavg()[0]?.toFixed(1)}.`;
console.log(machine);

for (const [table, scenarios] of Map.groupBy(chosen, ({ table }) => table)) {
  const measured = new Map<string, string[]>();
  for (const { name, run } of scenarios) {
    const start = performance.now();
    try {
      const figures = await run();
      if (figures.length > 0)
        measured.set(
          name,
          figures.map((figure) => rowOf(name, figure)),
        );
    } catch (error) {
      console.error(`${name} failed:`, error);
      process.exitCode = 1;
    }
    console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
  }
  console.log([`\n<!-- ${table} -->`, HEADER, ...[...measured.values()].flat(), `<!-- /${table} -->\n`].join("\n"));
  const onPage = all.filter((one) => one.table === table && !isLong(one.name));
  rewrite(table, (lines) => [
    HEADER,
    ...onPage.flatMap(({ name }) => measured.get(name) ?? lines.filter((line) => line.startsWith(`| \`${name}\` `))),
  ]);
}
if (wanted.length === 0) rewrite("machine", () => [machine]);
