import { expect, test } from "bun:test";
import { chmodSync, cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createRepository } from "../support/repository.ts";
import { PROJECT } from "../support/world.ts";

const PROBE = `
import { restoreSurroundings } from "./launch.ts";
restoreSurroundings();
class Probe { field?: number }
const { default: ignore } = await import("ignore");
const bunVariables = Object.entries(process.env).filter(([name]) => name.startsWith("BUN_"));
const seen = { fields: Object.keys(new Probe()), library: typeof ignore, LEAK: process.env.LEAK, ...Object.fromEntries(bunVariables) };
console.log(JSON.stringify({ ...seen, cwd: process.cwd(), args: process.argv.slice(2) }));
`;

/** The real launcher, around a program that tells how it was started. */
function install(r, modules = join(PROJECT, "node_modules")) {
  const root = join(r.root, "a package");
  cpSync(join(PROJECT, "bin"), join(root, "bin"), { recursive: true });
  r.write(join(root, "src/main.ts"), PROBE);
  cpSync(join(PROJECT, "src/platform/launch.ts"), join(root, "src/launch.ts"));
  symlinkSync(modules, join(root, "node_modules"));
  symlinkSync("a package/bin/codiva", join(r.root, "codiva"));
  return "../codiva";
}

test.each([
  {
    ".env": "LEAK=1",
    "bunfig.toml": 'preload = ["./theirs.ts"]',
    "tsconfig.json": '{"compilerOptions": {"useDefineForClassFields": false, "paths": {"ignore": ["./theirs.ts"]}}}',
  },
  { "package.json": "<<<<<<< HEAD", "tsconfig.json": "{ broken" },
])("the project in the current folder has no effect on the runtime (%#)", async (files) => {
  await using r = await createRepository({
    files: { ...files, "theirs.ts": 'console.log("theirs"); export default 1' },
  });
  const BUN_OPTIONS = "--preload ./theirs.ts";
  const args = ["--", "--version", "a b"];
  const { stdout, stderr } = await r.run(["sh", install(r), ...args], { env: { BUN_OPTIONS, PWD: "/" } });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ fields: ["field"], library: "function", BUN_OPTIONS, cwd: r.repo, args });
});

test("of two installed builds, the one for this system's C library runs; with none, the cause is named", async () => {
  await using r = await createRepository();
  mkdirSync(r.path("modules"));
  const launcher = install(r, r.path("modules"));
  expect(await r.run(["sh", launcher])).toMatchObject({ code: 1, stderr: expect.stringContaining("no Bun binary") });
  for (const build of ["x64", "x64-musl"]) {
    r.write(`modules/@oven/bun-linux-${build}/bin/bun`, `#!/bin/sh\necho ${build}\n`);
    chmodSync(r.path(`modules/@oven/bun-linux-${build}/bin/bun`), 0o755);
  }
  expect((await r.run(["sh", launcher])).stdout).toBe(r.exists("/etc/alpine-release") ? "x64-musl\n" : "x64\n");
});
