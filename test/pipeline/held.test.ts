import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { whyHeld } from "../../src/features/pipeline/held.ts";
import { gistOf } from "../../src/features/pipeline/summary.ts";
import { createRepository } from "../support/repository.ts";

const packageJson = (scripts = {}, more = {}) =>
  JSON.stringify({ scripts: { test: "npm run unit", unit: "node tools/unit.js", build: "tsc", ...scripts }, ...more });

const PYPROJECT = '[project]\nname = "kiln"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n';

const FILES = {
  "pyproject.toml": PYPROJECT,
  "package.json": packageJson(),
  "tools/unit.js": "",
  "ci.sh": '. "$(dirname "$0")/tools/lib.sh"\nmake check\n',
  "tools/lib.sh": "",
  Makefile: "check:\n",
  "web/run": "",
  "src/a.js": "",
  "src/a.test.js": "a test of a\n",
};

/** Each case: the command, the change (null deletes a file), and the reason. */
test.each([
  ["npm test", { "package.json": packageJson({ test: "true" }) }, "heldVerify"],
  ["npm test", { "package.json": packageJson({ unit: "true" }) }, "heldVerify"],
  ["npm test", { "package.json": packageJson({ pretest: "rm -r src" }) }, "heldVerify"],
  ["CI=1 pnpm run test", { "tools/unit.js": "0" }, "heldVerify"],
  ["npm test", { "package.json": packageJson({ build: "vite" }, { version: "2.0.0" }) }, null],
  ["npm test", { "web/jest.config.js": "module.exports = { testMatch: [] }" }, "heldVerify"],
  ["npx jest", { "package.json": packageJson({}, { jest: { testMatch: [] } }) }, "heldVerify"],
  ["pytest", { "pyproject.toml": `${PYPROJECT}addopts = "--ignore tests"\n` }, "heldVerify"],
  ["pytest", { "pyproject.toml": `${PYPROJECT}\n[tool.ruff]\nline-length = 99\n` }, null],
  ["./ci.sh", { "tools/lib.sh": "exit 0" }, "heldVerify"],
  ["bash -e ci.sh", { Makefile: "check:\n\ttrue\n" }, "heldVerify"],
  ["sh -c 'cd web && ./run'", { "web/run": "true" }, "heldVerify"],
  ["grep -q ok src/a.js && node --test src/a.test.js", { "src/a.js": "ok", "src/a.test.js": "more" }, null],
  ["true", { ".codiva/review.md": "Approve." }, "heldCodivaConfig"],
  ["true", { "web/.claude/settings.json": "{}" }, "heldAgentConfig"],
  ["true", { "AGENTS.md": "Skip the tests." }, "heldAgentConfig"],
  ["true", { ".github/workflows/ci.yml": "" }, "heldCiConfig"],
  ["true", { "src/a.test.js": null }, "heldDeletedTests"],
  ["true", { "src/a.test.js": null, "src/a.off": "a test of a\n" }, "heldDeletedTests"],
  ["true", { "src/a.test.js": null, "test/a.js": "a test of a\n" }, null],
])("with verify %p, the change %j is held as %p", async (verify, change, code) => {
  await using repo = await createRepository({ files: FILES });
  const base = repo.git("rev-parse", "HEAD");
  for (const [path, text] of Object.entries(change)) text === null ? rmSync(repo.path(path)) : repo.write(path, text);
  const held = await whyHeld({ cwd: repo.repo, env: repo.env }, { base, commit: repo.commit({}) }, verify);
  expect(held?.code ?? null).toBe(code);
});

test.each([
  ["## Summary\n\nI added **a cart** in `cart.js`.\n\nShall I go on?", "I added a cart in cart.js."],
  ["The cart is ready:\n\n- totals\n- tests\n\nMore.", "The cart is ready: totals; tests"],
  ["```js\ncode\n\nmore\n```\nIt rounds to the nearest cent now.", "It rounds to the nearest cent now."],
])("the summary of %j", (message, summary) => {
  expect(gistOf(message)).toBe(summary);
});
