import { test } from "bun:test";
import { GENERATED_FOLDERS } from "../../src/workspace/generated.ts";
import { AGENT_SOURCES } from "../../src/workspace/self-running.ts";
import { expectGenerated } from "../support/generated.ts";

const listOf = (names: Iterable<string>) => `  ${[...names].map((name) => `\`${name}\``).join(" ")}`;

test("the manual names the folders that are not carried, and the files that need trust", () => {
  expectGenerated("docs/workspaces.md", listOf(GENERATED_FOLDERS), "generated");
  expectGenerated("docs/safety.md", listOf(Object.keys(AGENT_SOURCES)), "sources");
});
