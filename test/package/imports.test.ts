import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRepository } from "../support/repository.ts";
import { PROJECT } from "../support/world.ts";

test("the import check names each broken rule, however the import is written", async () => {
  await using r = await createRepository({
    files: {
      "main.ts": 'await import("./demo/demo.ts");',
      "agents/good.ts": 'import "@anthropic-ai/claude-agent-sdk";\nimport { a } from "../config/table.ts";',
      "cli/lazy.ts": 'const { demo } = await import("../demo/demo.ts");',
      "daemon/sdk.ts": 'import type { Query } from "@anthropic-ai/claude-agent-sdk";',
      "session/impure.ts": 'import "node:fs";',
      "system/upward.ts": 'export { a } from "../config/table.ts";',
      "tui/deep/long.ts": 'import {\n  a,\n  type B,\n} from "../../git/runner.ts";',
      "utils/stray.ts": "",
    },
  });
  const { code, stderr } = await r.run([process.execPath, join(PROJECT, "scripts/check-imports.ts"), "."]);
  expect(code).toBe(1);
  expect(stderr.match(/^[\w/]+/gm)).toEqual([
    "cli/lazy",
    "daemon/sdk",
    "session/impure",
    "system/upward",
    "tui/deep/long",
    "utils/stray",
  ]);
});

test("the manifest has nothing that breaks an install from git, and the lock file names no registry", () => {
  const manifest = JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8"));
  const breaking = ["build", "prepare", "prepack", "preinstall", "install", "postinstall"];
  expect(breaking.filter((name) => name in manifest.scripts)).toEqual([]);
  expect(manifest.workspaces).toBeUndefined();
  expect(readFileSync(join(PROJECT, "package-lock.json"), "utf8").includes('"resolved"')).toBe(false);
});
