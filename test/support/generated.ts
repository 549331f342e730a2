import { expect } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Checks that a file of the project, or its part between `<!-- NAME -->` and `<!-- /NAME -->`, is `content`.
 * `UPDATE_DOCS=1 npm test` rewrites it instead.
 */
export function expectGenerated(file: string, content: string, name?: string): void {
  const path = join(import.meta.dir, "../..", file);
  const actual = readFileSync(path, "utf8");
  const [open, close] = [`<!-- ${name} -->\n`, `\n<!-- /${name} -->`];
  if (name) expect(actual).toContain(open);
  const wanted = name
    ? actual.slice(0, actual.indexOf(open)) + open + content + actual.slice(actual.indexOf(close))
    : content;
  if (process.env.UPDATE_DOCS) writeFileSync(path, wanted);
  else expect(actual, `${file} is out of date: run UPDATE_DOCS=1 npm test`).toBe(wanted);
}
