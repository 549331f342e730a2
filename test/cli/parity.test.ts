import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND_NAMES } from "../../src/apps/cli/table.ts";
import { ACTIONS } from "../../src/model/actions.ts";

const SOURCE = join(import.meta.dir, "../../src");
const read = (pattern: string) => [...new Bun.Glob(pattern).scanSync(SOURCE)].map((file) => join(SOURCE, file));

/** The protocol's methods that change a session: they name one, and are no read. */
async function sessionMethods(): Promise<string[]> {
  const modules = await Promise.all(read("protocol/*.ts").map((file) => import(file)));
  const tables = modules.flatMap((module) => Object.entries(module)).filter(([name]) => name.endsWith("Methods"));
  return tables
    .flatMap(([, table]) => Object.entries(table))
    .filter(
      ([, { access, params }]) =>
        !["read", "overview"].includes(access) && ("id" in params.shape || "ids" in params.shape),
    )
    .map(([name]) => name);
}

async function calledBy(app: string): Promise<string[]> {
  const source = read(`apps/${app}/**/*.ts`).map((file) => readFileSync(file, "utf8"));
  return (await sessionMethods()).filter((name) => source.some((text) => text.includes(`"${name}"`)));
}

test("everything that the app does to a session is also a command", async () => {
  const [app, cli] = [await calledBy("tui"), await calledBy("cli")];
  // A draft is the unsent text of the app's own input.
  expect(app.filter((name) => !cli.includes(name))).toEqual(["input.draft", "input.saveDraft"]);
});

test("every action that a row can offer is the name of a command", () => {
  expect(ACTIONS.filter((action) => !COMMAND_NAMES.includes(action))).toEqual([]);
});
