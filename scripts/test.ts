import { existsSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runIsolated } from "./isolate.ts";

const report = join(tmpdir(), `codiva-tests-${crypto.randomUUID()}.xml`);
// The whole suite runs on bundled code. Chosen files run from source, unless --bundled is given too.
const given = process.argv.slice(2).filter((word) => word !== "--bundled");
const bundled = given.length === 0 || process.argv.includes("--bundled");
const selection = given.length > 0 ? given : ["--parallel", "./test"];
const code = await runIsolated(
  ["test", "--timeout=120000", "--reporter=junit", `--reporter-outfile=${report}`, ...selection],
  { bundled },
);

const totals = existsSync(report) ? (/<testsuites [^>]*>/.exec(readFileSync(report, "utf8"))?.[0] ?? "") : "";
rmSync(report, { force: true });
const count = (name: string): number => Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)?.[1] ?? 0);
const passed = count("tests") - count("failures") - count("skipped");
// An error outside any test fails the run without showing in the report.
const failed = Math.max(count("failures"), code === 0 ? 0 : 1);
console.log(`${passed} passed, ${failed} failed, ${count("skipped")} skipped`);
process.exit(code);
